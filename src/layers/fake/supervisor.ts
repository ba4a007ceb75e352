import { Effect, Layer } from "effect"
import { Supervisor } from "../../services/index.ts"
import type { World } from "./world.ts"

export const fakeSupervisorState = () => ({
  state: "absent" as "absent" | "dormant" | "killed" | "running",
  /** No process starts. A test that wants a supervisor runs the program `supervise` each time that this is called. */
  onStart: () => {}
})

export const SupervisorFake = ({ supervisor }: World) => {
  const startIf = (...states: ReadonlyArray<typeof supervisor.state>) =>
    Effect.sync(() => {
      if (!states.includes(supervisor.state)) return
      supervisor.state = "running"
      supervisor.onStart()
    })
  const become = (state: typeof supervisor.state) => Effect.sync(() => void Object.assign(supervisor, { state }))
  return Layer.succeed(Supervisor, {
    ensure: startIf("absent", "dormant", "killed"),
    revive: startIf("killed"),
    wake: startIf("killed", "dormant"),
    pid: Effect.succeed(null),
    stop: become("absent"),
    isSelf: Effect.sync(() => supervisor.state === "running"),
    retire: ({ sessionsWaiting }) => become(sessionsWaiting ? "dormant" : "absent")
  })
}
