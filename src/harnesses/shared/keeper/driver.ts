/** The parts of a driver that are the same for every agent that a keeper runs. */
import { Effect } from "effect"
import { tellEnded } from "../../../services/agent-reports.ts"
import { type Driver, inspectEach } from "../../../services/index.ts"
import { keeperCommand } from "./names.ts"
import type { KeptAgent } from "./protocol.ts"

/** Every hook loads the rows and needs none of this, so the agent's code and the keeper's are loaded on demand. */
export const keptDriver = (surfaceId: string, loadAgent: Effect.Effect<KeptAgent>) => {
  const using = <Module, A, E, R>(
    load: () => Promise<Module>,
    use: (module: Module, agent: KeptAgent) => Effect.Effect<A, E, R>
  ) => Effect.flatMap(Effect.zip(Effect.promise(load), loadAgent), (both) => use(...both))
  const [starting, inspecting, owning, controlling, keeping] = [
    () => import("./start-turn.ts"),
    () => import("./inspect.ts"),
    () => import("./owner.ts"),
    () => import("./control.ts"),
    () => import("./keep-turn.ts")
  ]
  return {
    start: ({ session, prompt }) =>
      using(starting, ({ startTurn }, agent) => startTurn({ agent, session }, prompt)).pipe(
        Effect.tapError(({ summary }) => tellEnded(session.id, { kind: "failed", detail: summary }))
      ),
    liveness: ({ state: { stopped } }) => Effect.succeed(stopped ? "offline" : "online"),
    inspect: inspectEach((session) => using(inspecting, ({ turnStateOf }, agent) => turnStateOf({ agent, session }))),
    release: (session) => using(owning, ({ release }, agent) => release({ agent, session })),
    control: using(controlling, ({ controlOf }, agent) => Effect.succeed(controlOf(agent))),
    server: null,
    events: null,
    internalCommands: {
      [keeperCommand(surfaceId)]: (id, [run = "", conversation]) =>
        using(keeping, ({ keepTurn }, agent) => keepTurn(agent, id, { run, isSaved: conversation === "saved" }))
    }
  } satisfies Omit<Driver, "capabilities" | "preflight" | "runInSandbox">
}
