import { Effect } from "effect"
import { markStopped } from "../../../domain/record/lifecycle.ts"
import { isUnstarted } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { Actor } from "../../../domain/record/standing.ts"
import { SessionStore } from "../../../services/index.ts"
import { driverOf } from "../../harness/registry.ts"
import { change } from "../../records/change.ts"
import { declaredStanding } from "../../records/turn-outcome.ts"

/** The agent is ended first, so that `offline` is never said of something that still runs. The caller holds the ticket. */
export const stopAgent = Effect.fn("stopAgent")(function* (session: Session, by: Actor) {
  if (!isUnstarted(session)) yield* (yield* driverOf(session)).release(session)
  const released = yield* (yield* SessionStore).read(session.id)
  return yield* change(session.id, markStopped(yield* declaredStanding(released), by))
})
