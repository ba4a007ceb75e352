import { Effect, Schema } from "effect"
import { atMost } from "../../domain/shared-limits.ts"
import { type Harness, inspectEach } from "../../services/index.ts"
import { parseHook, renderReply } from "../shared/claude-family.ts"
import { model } from "../shared/settings.ts"
import { bindings, isLeftToDriver, keeperCommand, sessionVariable, settingsFolder, surfaceId } from "./hooks.ts"

// Every hook loads this row and needs none of these modules, so they are loaded on demand.
const checking = Effect.promise(() => import("./preflight.ts"))
const starting = Effect.promise(() => import("./start-turn.ts"))
const owning = Effect.promise(() => import("./owner.ts"))
const inspecting = Effect.promise(() => import("./inspect.ts"))
const controlling = Effect.promise(() => import("./control.ts"))
const keeping = Effect.promise(() => import("./keeper.ts"))
const trying = Effect.promise(() => import("./trials.ts"))
const observing = Effect.promise(() => import("./observer.ts"))

/** Claude Code as one `claude -p` for each turn. A session is its record and its saved conversation. */
export const claudeHeadless: Harness = {
  id: "claude-headless",
  command: ["claude"],
  settings: {
    model,
    effort: {
      schema: Schema.Literal("low", "medium", "high", "xhigh", "max"),
      description: "Claude Code takes low to max."
    },
    mode: {
      schema: Schema.Literal("plan", "manual", "acceptEdits", "dontAsk", "auto", "bypassPermissions"),
      description: "Claude Code's permission mode. Only spex.local.json may say auto or bypassPermissions."
    }
  },
  tightestSettings: { mode: "plan" },
  sharedLimits: {
    policies: { mode: { plan: "plan", manual: "manual", dontAsk: "dontAsk", acceptEdits: atMost("acceptEdits") } },
    harmlessOption: /^--(model|effort|fallback-model)[ =]\S+$/
  },
  headless: true,
  launchOneShot: true,
  resumeArg: () => [],
  surface: {
    id: surfaceId,
    hooksFile: `${settingsFolder}/settings.json`,
    hooks: bindings,
    anchor: null,
    // A CLAUDE.md of spex's making would stop Claude Code reading the project's AGENTS.md.
    contractFile: "AGENTS.md",
    otherSettings: ["CLAUDE.md", "CLAUDE.local.md", ".mcp.json"],
    programSettings: [".mcp.json"],
    startupSettings: [settingsFolder, ".mcp.json"],
    userFolder: {
      usual: settingsFolder,
      variable: "CLAUDE_CONFIG_DIR",
      secrets: [
        ...[".credentials.json", "settings.json", ".claude.json*", "backups", "ide", "sessions", "debug"],
        ...["projects", "history.jsonl", "file-history", "paste-cache", "image-cache"]
      ],
      filesBeside: [".claude.json", ".claude.json.backup"]
    },
    skillsFolder: `${settingsFolder}/skills`,
    commandsFolder: `${settingsFolder}/commands`,
    sessionVariable,
    sandboxProgram: "bwrap",
    ownsItsEnvironment: true,
    parseHook,
    renderReply,
    isLeftToDriver,
    unreportedEnd: (session) => Effect.flatMap(inspecting, ({ unreportedEnd }) => unreportedEnd(session)),
    tryPrompt: (command, text) => Effect.flatMap(trying, ({ tryPrompt }) => tryPrompt(command, text)),
    requireSupported: (command) => Effect.flatMap(checking, ({ requireSupported }) => requireSupported(command)),
    // A project's hooks need no trust of their own.
    trust: () => Effect.succeed([]),
    diagnose: (command) => Effect.flatMap(trying, ({ diagnose }) => diagnose(command)),
    distrust: () => Effect.succeed([])
  },
  driver: {
    capabilities: { messages: true, images: true, approvals: true, givesContract: true, tracksProcess: true },
    preflight: (launcher) => Effect.flatMap(checking, ({ preflight }) => preflight(launcher)),
    start: (launch) => Effect.flatMap(starting, ({ start }) => start(launch)),
    liveness: ({ state: { stopped } }) => Effect.succeed(stopped ? "offline" : "online"),
    inspect: inspectEach((session) => Effect.flatMap(inspecting, ({ turnStateOf }) => turnStateOf(session))),
    release: (session) => Effect.flatMap(owning, ({ release }) => release(session)),
    control: Effect.map(controlling, ({ control }) => control),
    server: null,
    events: null,
    runInSandbox: (session, script) => Effect.flatMap(trying, ({ runInSandbox }) => runInSandbox(session, script)),
    internalCommands: {
      [keeperCommand]: (id, [run = "", conversation = ""]) =>
        Effect.flatMap(keeping, ({ keepTurn }) => keepTurn({ id, run, isSaved: conversation === "saved" }))
    }
  },
  observer: {
    children: (session) => Effect.flatMap(observing, ({ children }) => children(session)),
    history: (session) => Effect.map(observing, ({ history }) => history(session)),
    follow: (session, backlog) => Effect.map(observing, ({ follow }) => follow(session, backlog)),
    pulse: (session) => Effect.flatMap(observing, ({ pulse }) => pulse(session))
  }
}
