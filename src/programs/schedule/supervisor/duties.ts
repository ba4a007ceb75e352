import { Cause, Effect, Fiber, type Scope } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { shortId } from "../../../domain/naming.ts"
import { logFailure } from "../../../services/index.ts"

/** A failed duty is still due, so without this pause it would be tried again at once, over and over. */
const restMs = 2000

/** One kind of the supervisor's work, with at most one duty for each session. `onEnd` runs after each. */
export const makeDuties = (doing: string, onEnd: Effect.Effect<unknown>) => {
  const running = new Map<SessionId, Fiber.RuntimeFiber<void> | null>()
  return {
    ids: () => new Set(running.keys()),
    start: <E, R>(id: SessionId, duty: Effect.Effect<unknown, E, R>): Effect.Effect<void, never, R | Scope.Scope> =>
      Effect.gen(function* () {
        if (running.has(id)) return
        running.set(id, null)
        const fiber = yield* duty.pipe(
          Effect.asVoid,
          Effect.catchAllCause((cause) =>
            Effect.zipRight(
              logFailure(`${doing} ${shortId(id)}`)(Effect.fail(Cause.squash(cause))),
              Effect.sleep(restMs)
            )
          ),
          Effect.forkScoped
        )
        running.set(id, fiber)
        yield* Effect.forkScoped(
          Effect.zipRight(
            Fiber.await(fiber),
            Effect.suspend(() => (running.delete(id) ? onEnd : Effect.void))
          )
        )
      }),
    cancel: (id: SessionId) =>
      Effect.suspend(() => {
        const fiber = running.get(id)
        return fiber ? Fiber.interruptFork(fiber) : Effect.void
      })
  }
}
