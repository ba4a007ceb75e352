import { Effect } from "effect"
import { isUnstarted } from "../../../domain/pending-work.ts"
import { listRecords } from "../../helpers/damage.ts"
import { driverOf } from "../../helpers/registry.ts"

/** The sessions that need the shared server: those that it runs, unless they are stopped. */
export const sessionsOnServer = Effect.flatMap(listRecords, ({ sessions }) =>
  Effect.filter(sessions, (session) =>
    Effect.map(driverOf(session), ({ server }) => !session.stopped && !isUnstarted(session) && server !== null)
  )
)
