import { Effect, Schema } from "effect"
import { NoControlChannel } from "../../domain/errors/index.ts"
import { type Harness, hooksAlone, processLiveness } from "../../services/index.ts"
import { parseHook, renderReply } from "../shared/claude-family.ts"
import { keptDriver } from "../shared/keeper/driver.ts"
import { bindings, defaultCommand, noSandbox, surfaceId } from "./hooks.ts"

// Every hook loads this row and needs none of these modules, so they are loaded on demand.
const plugin = Effect.promise(() => import("./plugin.ts"))
const run = Effect.promise(() => import("./run.ts"))
const subagents = Effect.promise(() => import("./subagents.ts"))
const activity = Effect.promise(() => import("./activity.ts"))

const refusal = "zcode has no control channel; start a new session instead of delivering to an existing one"

/** z-code as one detached `--prompt` run, governed through hooks alone. */
export const zcode: Harness = {
  id: surfaceId,
  command: defaultCommand,
  settings: {
    mode: {
      schema: Schema.Literal("plan", "build", "edit", "guarded", "yolo"),
      description: "z-code's permission mode. Only spex.local.json may say yolo."
    },
    sandbox: {
      schema: Schema.Literal("workspace-write", noSandbox),
      description: "z-code runs in spex's own, unless spex.local.json says danger-full-access."
    }
  },
  tightestSettings: { mode: "plan", sandbox: "workspace-write" },
  sharedLimits: {
    policies: {
      mode: { plan: "plan", build: "build", edit: "edit", guarded: "guarded" },
      sandbox: { "workspace-write": "workspace-write" }
    },
    harmlessOption: null
  },
  headless: true,
  launchOneShot: true,
  resumeArg: () => [],
  surface: {
    id: surfaceId,
    hooksFile: ".zcode/settings.json",
    hooks: bindings,
    anchor: null,
    contractFile: "AGENTS.md",
    // Whatever it starts is in the sandbox with it.
    startupSettings: [],
    login: "zcode",
    userFolder: { usual: ".zcode", variable: null, secrets: ["*"] },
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
  driver: {
    ...keptDriver(
      surfaceId,
      Effect.map(run, ({ keptZcode }) => keptZcode)
    ),
    capabilities: hooksAlone,
    preflight: (launcher) => Effect.flatMap(run, ({ preflight }) => preflight(launcher)),
    liveness: processLiveness,
    control: Effect.suspend(() => new NoControlChannel({ refusal })),
    runInSandbox: null
  },
  observer: {
    children: (session) => Effect.flatMap(subagents, ({ children }) => children(session)),
    history: (session) => Effect.map(activity, ({ history }) => history(session)),
    follow: (session, backlog) => Effect.map(activity, ({ follow }) => follow(session, backlog)),
    pulse: (session) => Effect.flatMap(activity, ({ pulse }) => pulse(session))
  }
}
