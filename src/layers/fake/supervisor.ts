import { Effect, Layer } from "effect"
import { Supervisor } from "../../services/index.ts"
import type { World } from "./world.ts"

export const SupervisorFake = ({ supervisor }: World) => {
  const startIf = (...states: ReadonlyArray<typeof supervisor.state>) =>
    Effect.sync(() => {
      if (!states.includes(supervisor.state)) return
      supervisor.state = "running"
      supervisor.onStart()
    })
  const become = (state: typeof supervisor.state) => Effect.sync(() => void Object.assign(supervisor, { state }))
  const holdOffSleep = (holdsOffSleep: boolean) => Effect.sync(() => void Object.assign(supervisor, { holdsOffSleep }))
  return Layer.succeed(Supervisor, {
    ensure: startIf("absent", "dormant", "halted", "killed"),
    revive: startIf("killed"),
    wake: startIf("killed", "dormant"),
    pid: Effect.succeed(null),
    isHalted: Effect.sync(() => supervisor.state === "halted"),
    holdOffSleep: Effect.acquireRelease(holdOffSleep(true), () => holdOffSleep(false)),
    stop: Effect.suspend(() =>
      supervisor.state === "absent"
        ? Effect.succeed(false)
        : Effect.as(become("halted"), supervisor.state === "running")
    ),
    isSelf: Effect.sync(() => supervisor.state === "running"),
    retire: ({ sessionsWaiting }) => become(sessionsWaiting ? "dormant" : "absent")
  })
}
