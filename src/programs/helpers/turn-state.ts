/** Writing down what a driver has found out about a turn. */

import { Effect } from "effect"
import { inTurn, stand, working } from "../../domain/lifecycle.ts"
import type { Session } from "../../domain/session.ts"
import { unlessChanged } from "../../domain/transition.ts"
import type { Line, TurnReports, TurnState } from "../../services/index.ts"
import { SessionStore, Unattended } from "../../services/index.ts"
import { change } from "./record.ts"
import { recordRequests } from "./requests.ts"
import { reportInferredOutcome, reportOutcome } from "./turn-outcome.ts"

/** Brings the record into line with `state`, unless it has been written since `session` was read. */
export const recordTurnState = (session: Session, state: TurnState) =>
  Effect.gen(function* () {
    switch (state._tag) {
      case "Running": {
        // Another Stop hook has sent the agent back after spex's gate let it go.
        const busy = inTurn(session) ? session : yield* change(session.id, unlessChanged(session, stand(working)))
        const shown = inTurn(busy) ? yield* recordRequests(busy, state.requests) : busy
        // The reason is shown as the note but never stored, as no hook says when it has passed.
        return state.retrying !== null && shown.status === "active" ? { ...shown, note: state.retrying } : shown
      }
      case "Waiting":
        return yield* recordRequests(session, state.requests)
      case "Ended":
        return yield* reportInferredOutcome(session, state.outcome)
      case "AsRecorded":
        return session
      case "Unreadable":
        return yield* Effect.fail(state.error)
    }
  })

/** Checks a session against its agent, over a line that is already open. */
export const reconcileOver = (line: Line, session: Session) =>
  Effect.flatMap(line.inspect(session), (state) => recordTurnState(session, state))

export const turnReports: TurnReports = {
  ended: (id, outcome) => Effect.asVoid(reportOutcome(id, outcome)),
  waitsFor: (id, requests) =>
    Effect.gen(function* () {
      yield* recordRequests(yield* (yield* SessionStore).read(id), requests)
    }).pipe(Effect.provideService(Unattended, true))
}
