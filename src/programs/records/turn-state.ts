/** Writing down what a driver has found out about a turn. */

import { Context, Effect } from "effect"
import { learn } from "../../domain/record/agent-facts.ts"
import { stand } from "../../domain/record/lifecycle.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { working } from "../../domain/record/standing.ts"
import { together, unlessChanged } from "../../domain/record/transition.ts"
import {
  AgentReports,
  Files,
  Harnesses,
  HookPlane,
  type Line,
  Notifier,
  ProcessProbe,
  Project,
  SessionStore,
  SessionWork,
  Supervisor,
  type TurnState
} from "../../services/index.ts"
import { change } from "./change.ts"
import { recordRequests } from "./requests.ts"
import { reportInferredOutcome, reportOutcome } from "./turn-outcome.ts"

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

export const makeAgentReports = Effect.map(
  Effect.context<Effect.Effect.Context<ReturnType<typeof reportOutcome>>>(),
  (all) => {
    const tags = [
      Files,
      Harnesses,
      HookPlane,
      Notifier,
      ProcessProbe,
      Project,
      SessionStore,
      SessionWork,
      Supervisor
    ] as const
    const services = Context.pick(...tags)(all)
    const store = Context.get(all, SessionStore)
    return AgentReports.of({
      // None of these facts needs a person, or a supervisor that the command doesn't start anyway.
      learned: (id, ...facts) => Effect.map(store.update(id, together(...facts.map(learn))), ({ session }) => session),
      ended: (id, outcome) => Effect.provide(Effect.asVoid(reportOutcome(id, outcome)), services),
      waitsFor: (id, requests) =>
        Effect.flatMap(store.read(id), (session) => recordRequests(session, requests, "spex")).pipe(
          Effect.asVoid,
          Effect.provide(services)
        )
    })
  }
)
