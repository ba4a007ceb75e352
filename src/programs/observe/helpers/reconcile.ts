/** A failed turn, a dead server and a killed agent fire no hook. Readers find them here, so no record stays `active`. */

import { Effect } from "effect"
import { awaitsSubagent } from "../../../domain/approval.ts"
import type { SpexError } from "../../../domain/errors/index.ts"
import { inTurn, mayBeInTurn, stand, type TurnOutcome, working } from "../../../domain/lifecycle.ts"
import type { Session } from "../../../domain/session.ts"
import { unlessChanged } from "../../../domain/transition.ts"
import type { ServerHealth, SessionView } from "../../../domain/view.ts"
import { AppServer, type Connection, Harnesses, ProcessProbe, SessionStore } from "../../../services/index.ts"
import { cutOff, endedTurn, isBusy, neverBegan } from "../../../harnesses/codex/turn-end.ts"
import { change } from "../../helpers/record.ts"
import { channelOf, harnessOf } from "../../helpers/registry.ts"
import { pendingRequests, recordRequests } from "../../helpers/requests.ts"
import { reportInferredOutcome } from "../../helpers/turn-outcome.ts"
import { withoutStoring } from "./unstored.ts"
import { viewsOf } from "../../helpers/views.ts"

const deadline = "3 seconds"

const agentGone: TurnOutcome = { kind: "interrupted", detail: "The agent ended in the middle of a turn." }

export const reconcileThread = (connection: Connection, session: Session, thorough = false) =>
  Effect.gen(function* () {
    const threadId = session.nativeId
    if (threadId === null) return yield* reportInferredOutcome(session, neverBegan)
    // A turn that has passed the Stop gate normally ends within moments.
    const state = yield* connection.threadState(threadId).pipe(
      Effect.filterOrElse(
        (found) => inTurn(session) || !isBusy(found),
        () => Effect.delay(connection.threadState(threadId), 250)
      )
    )
    if (isBusy(state)) {
      const busy = inTurn(session) ? session : yield* change(session.id, unlessChanged(session, stand(working)))
      return yield* recordRequests(busy, yield* pendingRequests(connection, busy, threadId, state, thorough))
    }
    // A sub-agent's request outlasts its parent's turn.
    const pending =
      state === "notLoaded" && !awaitsSubagent(session)
        ? []
        : yield* pendingRequests(connection, session, threadId, state)
    if (pending.length > 0) return yield* recordRequests(session, pending)
    const outcome = yield* endedTurn(connection, session, threadId, state)
    return outcome === null ? session : yield* reportInferredOutcome(session, outcome)
  })

const reconcileProcess = (session: Session) =>
  Effect.gen(function* () {
    const dispatched = session.origin === "dispatched"
    if (session.process === null) return dispatched ? yield* reportInferredOutcome(session, neverBegan) : session
    if ((yield* (yield* ProcessProbe).verify(session.process)) !== "dead") return session
    const { outcome } = (yield* harnessOf(session)).runtime
    return yield* reportInferredOutcome(session, dispatched && outcome ? yield* outcome(session) : agentGone)
  })

/** The reason is shown as the note, and never stored: it ends without any hook to say so. */
const withRetryReason = (connection: Connection, session: Session) =>
  Effect.gen(function* () {
    const { status, nativeId, turn } = session
    const reason = status === "active" && nativeId && turn?.id ? yield* connection.retryReason(nativeId, turn.id) : null
    return reason === null
      ? session
      : { ...session, note: `The model can't be reached, and Codex keeps trying: ${reason}.` }
  })

/** A session as the user sees it, and what kept its status from being checked or stored. */
export interface Reading {
  readonly view: SessionView
  readonly error: SpexError | null
}

/** Brings these sessions up to date, over at most one connection. One session's failure is no other's. */
export const readSessions = Effect.fn("readSessions")(function* (sessions: ReadonlyArray<Session>, thorough = false) {
  const [store, server, { rows }] = yield* Effect.all([SessionStore, AppServer, Harnesses])
  const onServer = (session: Session) =>
    !session.stopped && rows.some((row) => row.id === session.launcher.harness && channelOf(row, session) !== null)

  const latest = new Map<string, Session>()
  const errors = new Map<string, SpexError>()
  const each = <R>(some: ReadonlyArray<Session>, settle: (session: Session) => Effect.Effect<Session, SpexError, R>) =>
    Effect.forEach(
      some,
      (one) =>
        settle(one).pipe(
          // A reader that can't write still shows what it found out.
          Effect.catchTag("StoreFailed", (error) =>
            Effect.tap(withoutStoring(one, settle(one)), () => errors.set(one.id, error))
          ),
          Effect.match({
            onSuccess: (next) => latest.set(next.id, next),
            // A session that has just been closed is shown as it was read, and a lost server is shown as down.
            onFailure: (error) => ["UnknownSession", "SocketRefused"].includes(error._tag) || errors.set(one.id, error)
          })
        ),
      { concurrency: 16, discard: true }
    )

  // Whoever holds a ticket is changing that session, and reports how its turn ends.
  const due = yield* Effect.filter(sessions.filter(mayBeInTurn), ({ id }) => Effect.negate(store.ticketIsHeld(id)))
  const threads = due.filter(onServer)
  yield* each(
    due.filter((session) => !onServer(session)),
    reconcileProcess
  )

  const askServer = Effect.gen(function* () {
    const connection = yield* Effect.timeout(server.connect, deadline)
    const settled = each(threads, (session) =>
      Effect.flatMap(reconcileThread(connection, session, thorough), (next) => withRetryReason(connection, next))
    )
    // A server that is only slow, with many threads to read, still counts as up.
    yield* Effect.orElse(Effect.timeout(settled, deadline), () =>
      Effect.timeout(connection.anyThreadLoaded, "1 second")
    )
  }).pipe(Effect.scoped)
  const ifDead = Effect.flatMap(server.status, ({ verdict }) =>
    each(verdict === "dead" ? threads.filter(inTurn) : [], (one) =>
      reportInferredOutcome(one, one.nativeId ? cutOff : neverBegan)
    )
  )
  const isUp =
    threads.length > 0 ? Effect.isSuccess(Effect.tapError(askServer, () => ifDead)) : Effect.isSuccess(server.prove)
  const health: ServerHealth = sessions.some(onServer) ? ((yield* isUp) ? "up" : "down") : null

  const current = sessions.map((read) => latest.get(read.id) ?? read)
  const views = yield* viewsOf(current, (session) => (onServer(session) ? health : null))
  return views.map((view): Reading => {
    const error = errors.get(view.id) ?? null
    return { view: { ...view, statusError: error && { tag: error._tag, message: error.message } }, error }
  })
})

/** The same, as the user sees them. */
export const reconcile = (sessions: ReadonlyArray<Session>, thorough = false) =>
  Effect.map(readSessions(sessions, thorough), (readings) => readings.map(({ view }) => view))
