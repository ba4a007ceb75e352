import { Effect } from "effect"
import { type Harness, processLiveness } from "../../services/index.ts"
import { parseHook, renderReply } from "../shared/claude-family.ts"
import { bindings, defaultCommand, surfaceId } from "./hooks.ts"

// Every hook loads this row, and needs none of these.
const plugin = Effect.promise(() => import("./plugin.ts"))
const run = Effect.promise(() => import("./run.ts"))
const subagents = Effect.promise(() => import("./subagents.ts"))
const activity = Effect.promise(() => import("./activity.ts"))

/** z-code as one detached `--prompt` run, governed through hooks alone. */
export const zcode: Harness = {
  id: surfaceId,
  command: defaultCommand,
  settings: ["mode"],
  sharedLimits: {
    policies: { mode: { plan: "plan", build: "build", edit: "edit", guarded: "guarded" } },
    harmlessOption: null
  },
  headless: true,
  launchOneShot: true,
  paneTitleIsSelfSummary: false,
  resumeArg: () => [],
  surface: {
    id: surfaceId,
    hooksFile: ".zcode/settings.json",
    hooks: bindings,
    anchor: null,
    contractFile: "AGENTS.md",
    skillsFolder: ".zcode/skills",
    commandsFolder: ".zcode/commands",
    sessionVariable: "ZCODE_SESSION_ID",
    ownsItsEnvironment: true,
    parseHook,
    renderReply,
    trust: (command) => Effect.flatMap(plugin, ({ register }) => register(command)),
    diagnose: () => Effect.flatMap(plugin, ({ diagnose }) => diagnose),
    distrust: () => Effect.flatMap(plugin, ({ unregister }) => unregister)
  },
  runtime: {
    firstTurnCommand: null,
    preflight: (launcher) => Effect.flatMap(run, ({ preflight }) => preflight(launcher)),
    start: (session, _, prompt) => Effect.flatMap(run, ({ start }) => start(session, prompt)),
    liveness: processLiveness,
    release: (session) => Effect.flatMap(run, ({ release }) => release(session)),
    outcome: (session) => Effect.flatMap(run, ({ outcome }) => outcome(session)),
    channel: { refusal: "zcode has no control channel; start a new session instead of delivering to an existing one" }
  },
  observer: {
    children: (session) => Effect.flatMap(subagents, ({ children }) => children(session)),
    history: (session) => Effect.map(activity, ({ history }) => history(session)),
    follow: (session, backlog) => Effect.map(activity, ({ follow }) => follow(session, backlog)),
    pulse: (session) => Effect.flatMap(activity, ({ pulse }) => pulse(session))
  }
}
