/** A failed turn, a dead server and a killed agent fire no hook. Readers find them here, so no record stays `active`. */

import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { isFinishDue, isUnstarted, mayBeInTurn, outcomeOf } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { shippingOf, unpark } from "../../domain/record/shipping.ts"
import type { ServerHealth, SessionView } from "../../domain/record/view.ts"
import type { AskError, Harness, SessionDriver, TurnState } from "../../services/index.ts"
import { asRecorded, Harnesses, Locks, logFailure, Supervisor } from "../../services/index.ts"
import { driverIn } from "../harness/registry.ts"
import { withArrivals } from "../landed/record.ts"
import { onFailingBase } from "../records/base-results.ts"
import { change, summonSupervisor } from "../records/change.ts"
import { withoutDeadStep } from "../records/steps.ts"
import { recordTurnState } from "../records/turn-state.ts"
import { withoutStoring } from "../records/unstored.ts"
import { viewsOf } from "../records/views.ts"

/** A session as the user sees it, and what kept its status from being checked or stored. */
export interface Reading {
  readonly view: SessionView
  readonly error: AskError | null
}

/** The sessions that are not stopped, by the function that inspects them. */
const byInspector = (sessions: ReadonlyArray<Session>, rows: ReadonlyArray<Harness>) => {
  const groups = new Map<SessionDriver["inspect"], Array<Session>>()
  for (const session of sessions) {
    const row = rows.find(({ id }) => id === session.launcher.harness)
    if (row === undefined || session.state.stopped || (isUnstarted(session) && !mayBeInTurn(session))) continue
    const { inspect } = driverIn(row, session)
    groups.get(inspect)?.push(session) ?? groups.set(inspect, [session])
  }
  return groups
}

/** Brings these sessions up to date. One session's failure is no other's. */
export const readSessions = Effect.fn("readSessions")(function* (records: ReadonlyArray<Session>, thorough = false) {
  const sessions = records.some(({ state }) => state.step) ? yield* Effect.forEach(records, withoutDeadStep) : records
  const [locks, { rows }] = yield* Effect.all([Locks, Harnesses])
  yield* (yield* Supervisor).revive
  const latest = new Map<SessionId, Session>()
  const errors = new Map<SessionId, AskError>()
  const servers = new Map<SessionId, ServerHealth>()

  /** Why a model can't be reached is shown as the note but never stored, as no hook says when it has passed. */
  const retrying = new Map<SessionId, string | null>()
  const record = (session: Session, state: TurnState) =>
    recordTurnState(session, state, "user").pipe(
      Effect.tap(() => state._tag === "Running" && retrying.set(session.id, state.retrying)),
      // A reader that can't write still shows what it found out.
      Effect.catchTag("StoreFailed", (error) =>
        Effect.tap(withoutStoring(session, recordTurnState(session, state, "user")), () =>
          errors.set(session.id, error)
        )
      ),
      Effect.match({
        onSuccess: (next) => latest.set(next.id, next),
        // A session that has just been closed is shown as it was read.
        onFailure: (error) => error._tag === "UnknownSession" || errors.set(session.id, error)
      })
    )

  for (const [inspect, group] of byInspector(sessions, rows)) {
    // Whoever holds a ticket is changing that session, and reports how its turn ends.
    const due = yield* Effect.filter(group.filter(mayBeInTurn), ({ id }) => Effect.negate(locks.ticketIsHeld(id)))
    const { turns, server } = yield* inspect(due, thorough)
    for (const { id } of group) servers.set(id, server)
    yield* Effect.forEach(due, (session) => record(session, turns.get(session.id) ?? asRecorded), { concurrency: 16 })
  }

  const { current, stateOf } = yield* withArrivals(sessions.map((read) => latest.get(read.id) ?? read))
  // The supervisor may have ended, with nothing left but work that waits for a base which the user has since mended.
  const waiting = current.filter((one) => outcomeOf(one)?.kind === "baseFails" && isFinishDue(one))
  if (waiting.length > (yield* onFailingBase(waiting)).size) yield* (yield* Supervisor).wake
  const views = yield* viewsOf(current, ({ id }) => servers.get(id) ?? null, stateOf)
  return views.map((view): Reading => {
    const error = errors.get(view.id) ?? null
    const note = (view.status === "active" && retrying.get(view.id)) || view.note
    return { view: { ...view, note, statusError: error && { tag: error._tag, message: error.message } }, error }
  })
})

/** Brings these sessions up to date, and gives them as the user sees them. */
export const reconcile = (sessions: ReadonlyArray<Session>, thorough = false) =>
  Effect.map(readSessions(sessions, thorough), (readings) => readings.map(({ view }) => view))

/** Has the supervisor look again at the pull requests that were waiting for a person when it last did. */
export const pickUpPullRequests = (sessions: ReadonlyArray<Session>) =>
  Effect.forEach(
    sessions.filter((one) => shippingOf(one)?.isParked),
    ({ id }) => Effect.flatMap(change(id, unpark), summonSupervisor).pipe(logFailure("Taking up a pull request again")),
    { discard: true }
  )
