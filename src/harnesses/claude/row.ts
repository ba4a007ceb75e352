import { Effect, Schema } from "effect"
import { atMost } from "../../domain/shared-limits.ts"
import type { Harness } from "../../services/index.ts"
import { parseHook, renderReply } from "../shared/claude-family.ts"
import { keptDriver } from "../shared/keeper/driver.ts"
import { model } from "../shared/settings.ts"
import { bindings, isLeftToDriver, sessionVariable, settingsFolder, surfaceId } from "./hooks.ts"

// Every hook loads this row and needs none of these modules, so they are loaded on demand.
const checking = Effect.promise(() => import("./preflight.ts"))
const inspecting = Effect.promise(() => import("./elsewhere.ts"))
const kept = Effect.promise(async () => (await import("./kept.ts")).keptClaude)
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
    login: "claude auth login",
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
    ...keptDriver(surfaceId, kept),
    capabilities: {
      ...{ messages: true, steers: true, images: true, approvals: true, leavesSandbox: true },
      ...{ givesContract: true, tracksProcess: true }
    },
    preflight: (launcher) => Effect.flatMap(checking, ({ preflight }) => preflight(launcher)),
    runInSandbox: (session, script) => Effect.flatMap(trying, ({ runInSandbox }) => runInSandbox(session, script))
  },
  observer: {
    children: (session) => Effect.flatMap(observing, ({ children }) => children(session)),
    history: (session) => Effect.map(observing, ({ history }) => history(session)),
    follow: (session, backlog) => Effect.map(observing, ({ follow }) => follow(session, backlog)),
    pulse: (session) => Effect.flatMap(observing, ({ pulse }) => pulse(session))
  }
}
