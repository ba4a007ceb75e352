import { Effect, Fiber, Queue, TestClock } from "effect"
import "../../src/harnesses/codex/control.ts"
import "../../src/harnesses/codex/events.ts"
import "../../src/harnesses/codex/first-turn.ts"
import "../../src/harnesses/codex/launch.ts"
import { supervise } from "../../src/programs/schedule/supervise.ts"

/** Lets every fiber get as far as it can, in about a second of the test's clock. */
export const settle = Effect.repeatN(
  Effect.zipRight(
    Effect.promise(() => new Promise(setImmediate)),
    TestClock.adjust(100)
  ),
  9
)

/** Runs the supervisor's program whenever the fakes say that one has been started, until the scope ends. */
export const runSupervisors = (world) =>
  Effect.gen(function* () {
    const starts = yield* Queue.unbounded()
    let current = Fiber.void
    world.supervisor.onStart = () => starts.unsafeOffer()
    yield* Effect.gen(function* () {
      yield* starts
      yield* Fiber.interrupt(current)
      current = yield* Effect.fork(supervise)
    }).pipe(Effect.forever, Effect.forkScoped)
    const kill = Effect.gen(function* () {
      yield* Queue.takeAll(starts)
      // A step that can't be interrupted may be waiting on the test's clock.
      const ending = yield* Effect.fork(Fiber.interrupt(current))
      while ((yield* Fiber.poll(ending))._tag === "None") yield* TestClock.adjust(100)
      if (world.supervisor.state === "running") world.supervisor.state = "killed"
    })
    return { kill }
  })
