/** A failed turn, a dead server and a killed agent fire no hook. Readers find them here, so no record stays `active`. */

import { Effect } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { mayBeInTurn } from "../../../domain/lifecycle.ts"
import { isUnstarted } from "../../../domain/pending-work.ts"
import type { Session } from "../../../domain/session.ts"
import type { ServerHealth, SessionView } from "../../../domain/view.ts"
import type { AskError, Harness, SessionDriver, TurnState } from "../../../services/index.ts"
import { asRecorded, Harnesses, SessionStore, Supervisor } from "../../../services/index.ts"
import { driverIn } from "../../helpers/registry.ts"
import { recordTurnState } from "../../helpers/turn-state.ts"
import { viewsOf } from "../../helpers/views.ts"
import { withFetchedLandings } from "../../landing/helpers/landed.ts"
import { withoutStoring } from "./unstored.ts"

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
    if (row === undefined || session.stopped || (isUnstarted(session) && !mayBeInTurn(session))) continue
    const { inspect } = driverIn(row, session)
    groups.get(inspect)?.push(session) ?? groups.set(inspect, [session])
  }
  return groups
}

/** Brings these sessions up to date. One session's failure is no other's. */
export const readSessions = Effect.fn("readSessions")(function* (sessions: ReadonlyArray<Session>, thorough = false) {
  const [store, { rows }] = yield* Effect.all([SessionStore, Harnesses])
  yield* (yield* Supervisor).revive
  const latest = new Map<SessionId, Session>()
  const errors = new Map<SessionId, AskError>()
  const servers = new Map<SessionId, ServerHealth>()

  const record = (session: Session, state: TurnState) =>
    recordTurnState(session, state).pipe(
      // A reader that can't write still shows what it found out.
      Effect.catchTag("StoreFailed", (error) =>
        Effect.tap(withoutStoring(session, recordTurnState(session, state)), () => errors.set(session.id, error))
      ),
      Effect.match({
        onSuccess: (next) => latest.set(next.id, next),
        // A session that has just been closed is shown as it was read.
        onFailure: (error) => error._tag === "UnknownSession" || errors.set(session.id, error)
      })
    )

  for (const [inspect, group] of byInspector(sessions, rows)) {
    // Whoever holds a ticket is changing that session, and reports how its turn ends.
    const due = yield* Effect.filter(group.filter(mayBeInTurn), ({ id }) => Effect.negate(store.ticketIsHeld(id)))
    const { turns, server } = yield* inspect(due, thorough)
    for (const { id } of group) servers.set(id, server)
    yield* Effect.forEach(due, (session) => record(session, turns.get(session.id) ?? asRecorded), { concurrency: 16 })
  }

  const current = yield* withFetchedLandings(sessions.map((read) => latest.get(read.id) ?? read))
  const views = yield* viewsOf(current, ({ id }) => servers.get(id) ?? null)
  return views.map((view): Reading => {
    const error = errors.get(view.id) ?? null
    return { view: { ...view, statusError: error && { tag: error._tag, message: error.message } }, error }
  })
})

/** Brings these sessions up to date, and gives them as the user sees them. */
export const reconcile = (sessions: ReadonlyArray<Session>, thorough = false) =>
  Effect.map(readSessions(sessions, thorough), (readings) => readings.map(({ view }) => view))
