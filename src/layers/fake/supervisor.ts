import { Effect, Layer } from "effect"
import { Supervisor } from "../../services/index.ts"
import type { World } from "./world.ts"

export const fakeSupervisorState = () => ({
  /** No process starts. A test that wants one runs the program `supervise` while this says `running`. */
  state: "absent" as "absent" | "dormant" | "killed" | "running"
})

export const SupervisorFake = ({ supervisor }: World) => {
  const startIf = (...states: ReadonlyArray<typeof supervisor.state>) =>
    Effect.sync(() => {
      if (states.includes(supervisor.state)) supervisor.state = "running"
    })
  const become = (state: typeof supervisor.state) => Effect.sync(() => void Object.assign(supervisor, { state }))
  return Layer.succeed(Supervisor, {
    ensure: become("running"),
    revive: startIf("killed"),
    wake: startIf("killed", "dormant"),
    pid: Effect.succeed(null),
    stop: become("absent"),
    isSelf: Effect.sync(() => supervisor.state === "running"),
    retire: ({ sessionsWaiting }) => become(sessionsWaiting ? "dormant" : "absent")
  })
}
