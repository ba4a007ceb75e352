import { Effect } from "effect"
import { markStopped } from "../../../domain/lifecycle.ts"
import { isUnstarted } from "../../../domain/pending-work.ts"
import type { Session } from "../../../domain/session.ts"
import { SessionStore } from "../../../services/index.ts"
import { change } from "../../helpers/record.ts"
import { driverOf } from "../../helpers/registry.ts"
import { declaredStanding } from "../../helpers/turn-outcome.ts"

/** The agent is ended first, so that `offline` is never said of something that still runs. The caller holds the ticket. */
export const stopAgent = Effect.fn("stopAgent")(function* (session: Session) {
  if (!isUnstarted(session)) yield* (yield* driverOf(session)).release(session)
  const released = yield* (yield* SessionStore).read(session.id)
  return yield* change(session.id, markStopped(yield* declaredStanding(released)))
})
