/** Writing down what a driver has found out about a turn. */

import { Effect } from "effect"
import { stand } from "../../domain/record/lifecycle.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { working } from "../../domain/record/standing.ts"
import { unlessChanged } from "../../domain/record/transition.ts"
import type { Line, TurnState } from "../../services/index.ts"
import { change } from "./change.ts"
import { recordRequests } from "./requests.ts"
import { reportInferredOutcome } from "./turn-outcome.ts"

/** Brings the record into line with `state`, unless it has been written since `session` was read. */
export const recordTurnState = (session: Session, state: TurnState, seenBy: Actor) =>
  Effect.gen(function* () {
    switch (state._tag) {
      case "Running": {
        // Another Stop hook has sent the agent back after spex's gate let it go.
        const busy = inTurn(session) ? session : yield* change(session.id, unlessChanged(session, stand(working)))
        return inTurn(busy) ? yield* recordRequests(busy, state.requests, seenBy) : busy
      }
      case "Waiting":
        return yield* recordRequests(session, state.requests, seenBy)
      case "Ended":
        return yield* reportInferredOutcome(session, state.outcome)
      case "AsRecorded":
        return session
      case "Unreadable":
        return yield* Effect.fail(state.error)
    }
  })

/** Checks a session against its agent, over a line that is already open. */
export const reconcileOver = (line: Line, session: Session, seenBy: Actor) =>
  Effect.flatMap(line.inspect(session), (state) => recordTurnState(session, state, seenBy))
