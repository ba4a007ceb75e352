/** Makes a harness of an agent that speaks the Agent Client Protocol. */
import { Effect, Either, Schema } from "effect"
import type { Harness } from "../../services/index.ts"
import { keptDriver } from "../shared/keeper/driver.ts"
import { model } from "../shared/settings.ts"
import type { AcpAgent } from "./agent.ts"

// Every hook loads the rows and needs none of these modules, so they are loaded on demand.
const checking = Effect.promise(() => import("./preflight.ts"))
const keeping = Effect.promise(() => import("./kept.ts"))
const observing = Effect.promise(() => import("./activity.ts"))

const mode = {
  schema: Schema.Literal("manual"),
  description: "With manual, OpenCode and Gemini CLI wait for your approval of each command and edit."
}

export const acpRow = (agent: AcpAgent): Harness => {
  const { id, projectFolder, otherSettings, userFolder, steers } = agent
  return {
    id,
    command: [id],
    settings: { model, mode },
    tightestSettings: { mode: "manual" },
    sharedLimits: { policies: {}, harmlessOption: null },
    headless: true,
    launchOneShot: true,
    resumeArg: () => [],
    surface: {
      ...{ id, otherSettings, userFolder, hooksFile: null, hooks: [], anchor: null, contractFile: "AGENTS.md" },
      ...{ startupSettings: [projectFolder], skillsFolder: `${projectFolder}/skills`, commandsFolder: null },
      ...{ sessionVariable: null, ownsItsEnvironment: true, login: agent.login },
      parseHook: () => Either.left(`${agent.name} runs none of spex's hooks`),
      renderReply: () => "",
      requireSupported: (command) =>
        Effect.flatMap(checking, ({ requireSupported }) => requireSupported(agent, command)),
      trust: () => Effect.flatMap(checking, ({ addNeededFiles }) => addNeededFiles(agent)),
      diagnose: () => Effect.flatMap(checking, ({ diagnose }) => diagnose(agent)),
      distrust: () => Effect.succeed([])
    },
    driver: {
      ...keptDriver(
        id,
        Effect.map(keeping, ({ keptAcp }) => keptAcp(agent))
      ),
      capabilities: {
        ...{ messages: true, steers, images: true, approvals: true, leavesSandbox: false },
        ...{ givesContract: true, tracksProcess: true }
      },
      preflight: (launcher) => Effect.flatMap(checking, ({ preflight }) => preflight(agent, launcher)),
      runInSandbox: (session, script) =>
        Effect.flatMap(checking, ({ runInSandbox }) => runInSandbox(agent, session, script))
    },
    observer: {
      children: () =>
        Effect.succeed({ tier: "floor", reason: `${agent.name} reports no sub-agents to spex`, rows: null }),
      history: (session) => Effect.map(observing, ({ history }) => history({ agent, session })),
      follow: (session, backlog) => Effect.map(observing, ({ follow }) => follow({ agent, session }, backlog)),
      pulse: (session) => Effect.flatMap(observing, ({ pulse }) => pulse({ agent, session }))
    }
  }
}
