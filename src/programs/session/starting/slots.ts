/** Keeping the number of turns within `maxActive`. */

import { Effect } from "effect"
import { holdsSlot, wantsSlot } from "../../../domain/record/pending-work.ts"
import { Locks, SessionStore } from "../../../services/index.ts"
import { now } from "../../records/change.ts"

/** Held by whoever is counting the slots in order to take one. */
export const lockSlots = Effect.flatMap(Locks, (locks) => locks.lock("slots", "1 minute"))

/**
 * Whether a new task can start without going past the cap or ahead of one that waits. It reads only as many records as
 * it takes to know, so a long queue costs nothing.
 */
export const hasFreeSlot = (maxActive: number | undefined) =>
  Effect.gen(function* () {
    if (maxActive === undefined) return true
    const [store, time] = yield* Effect.all([SessionStore, now])
    let taken = 0
    for (const id of yield* store.ids) {
      const session = yield* Effect.catchTag(store.read(id), "UnknownSession", "RecordCorrupt", () =>
        Effect.succeed(null)
      )
      if (session !== null && (holdsSlot(session) || wantsSlot(session, time)) && ++taken >= maxActive) return false
    }
    return true
  })
