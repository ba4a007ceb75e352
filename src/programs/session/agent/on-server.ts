import { Effect } from "effect"
import { isUnstarted } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import { Locks, logFailure } from "../../../services/index.ts"
import { driverOf } from "../../harness/registry.ts"
import { listRecords } from "../../records/damage.ts"

/** The sessions that need the shared server: those that it runs, unless they are stopped. */
export const sessionsOnServer = Effect.flatMap(listRecords, ({ sessions }) =>
  Effect.filter(sessions, (session) =>
    Effect.map(driverOf(session), ({ server }) => !session.state.stopped && !isUnstarted(session) && server !== null)
  )
)

export const lockServerUse = Effect.flatMap(Locks, (locks) => locks.lock("server-use", "1 minute"))

/** Stops a closed session's server, if no other session has it and no launch is under way. */
export const stopServerIfLast = (closed: Session) =>
  Effect.gen(function* () {
    const { server } = yield* driverOf(closed)
    if (server === null) return
    yield* lockServerUse
    if ((yield* (yield* Locks).heldTickets).some((id) => id !== closed.id)) return
    const { sessions, damaged } = yield* listRecords
    const isUsed = yield* Effect.exists(sessions, (one) =>
      Effect.map(driverOf(one), (driver) => driver.server === server)
    )
    if (!isUsed && damaged.length === 0) yield* server.stopIfUnused
  }).pipe(Effect.scoped, logFailure("Stopping an unused server"))
