import { Effect, Fiber, Option, TestClock } from "effect"
import { launch } from "../../src/programs/session/launch.ts"
import { makeFakes } from "../../src/testing.ts"

/** Wraps a generator that gets `{ world, agent }` and runs with every service faked. */
export const withFakes = (body) => () => {
  const fakes = makeFakes()
  return Effect.provide(
    Effect.gen(() => body(fakes)),
    fakes.layer
  )
}

/** Runs an effect to its end, moving the test clock on whenever it waits. */
export const hurry = (effect, step = 100) =>
  Effect.gen(function* () {
    const fiber = yield* Effect.fork(effect)
    while (Option.isNone(yield* Fiber.poll(fiber))) yield* TestClock.adjust(step)
    return yield* Fiber.join(fiber)
  })

export const finished = (note, proposal = null) => ({ kind: "done", proposal, note })

/** A session whose first turn has ended with a note. */
export const awaitingSession = (agent, request = {}) =>
  Effect.tap(launch({ prompt: "task", ...request }), ({ id }) => agent(id).finish(finished("first note")))
