import { Clock, Effect } from "effect"
import { WaitTimeout } from "../domain/errors/index.ts"
import { SessionStore } from "../services/index.ts"
import { reconcile } from "./reconcile.ts"

/** A hook's write ends a wait at once. A failed turn writes nothing, and is found by asking this often. */
export const pollMs = 500

/** Which polls also look for requests that a thread's state doesn't show. */
export const isThorough = (poll: number) => poll % 10 === 0

/** Returns when none of the sessions is still working. */
export const waitFor = Effect.fn("waitFor")(function* (ids: ReadonlyArray<string>, seconds: number | null) {
  const store = yield* SessionStore
  const changed = yield* store.changes
  const deadline = (yield* Clock.currentTimeMillis) + (seconds ?? Number.POSITIVE_INFINITY) * 1000
  for (let poll = 1; ; poll++) {
    const sessions = yield* reconcile(yield* Effect.forEach(ids, store.read), isThorough(poll))
    // While a ticket is held, a process that has ended is about to be accounted for.
    const working = yield* Effect.filter(sessions, ({ id, status, liveness, server }) =>
      status !== "active"
        ? Effect.succeed(false)
        : liveness !== "offline" || server === null
          ? Effect.succeed(true)
          : store.ticketIsHeld(id)
    )
    if (working.length === 0) return sessions
    const left = deadline - (yield* Clock.currentTimeMillis)
    if (left <= 0) return yield* new WaitTimeout({ ids: working.map(({ id }) => id), seconds: seconds ?? 0 })
    yield* Effect.timeoutOption(changed, Math.min(left, pollMs))
  }
}, Effect.scoped)
