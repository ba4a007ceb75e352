import { Effect } from "effect"
import { inTurn } from "../../domain/lifecycle.ts"
import { isUnstarted, isWaiting } from "../../domain/pending-work.ts"
import type { Session } from "../../domain/session.ts"
import type { SessionView } from "../../domain/view.ts"
import { type ServerHealth, viewOf } from "../../domain/view.ts"
import { Git, logFailureAs } from "../../services/index.ts"
import { queuePause } from "./queue-files.ts"
import { driverOf, livenessOf } from "./registry.ts"

/**
 * A record keeps its last landing, which a later merge builds on. A session reads as landed only while the base has
 * that landing and the session has committed nothing since.
 */
const stillLanded = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const landed = sessions.filter((session) => session.landed !== null && !inTurn(session))
    const holds =
      landed.length === 0
        ? []
        : yield* (yield* Git).stillLanded(landed).pipe(logFailureAs("Checking what has landed", []))
    return new Set(landed.filter((_, index) => holds[index]))
  })

/** The pause is the whole queue's, so no record has it. */
const withPause = (session: Session, shown: SessionView, pause: { readonly reason: string } | null): SessionView =>
  pause !== null && shown.waitingFor?.kind === "slot" && isUnstarted(session)
    ? { ...shown, waitingFor: { kind: "pause", reason: pause.reason } }
    : shown

const pauseFor = (sessions: ReadonlyArray<Session>) =>
  sessions.some(isWaiting) ? queuePause.read : Effect.succeed(null)

/** Finds out once what all of these sessions' views need. */
const viewerOf = (sessions: ReadonlyArray<Session>) =>
  Effect.map(
    Effect.all([stillLanded(sessions), pauseFor(sessions)]),
    ([landed, pause]) =>
      (session: Session, server: ServerHealth) =>
        Effect.map(livenessOf(session), (liveness) =>
          withPause(session, viewOf(session, liveness, server, landed.has(session)), pause)
        )
  )

/** Records as the user sees them. */
export const viewsOf = (sessions: ReadonlyArray<Session>, serverOf: (session: Session) => ServerHealth) =>
  Effect.flatMap(viewerOf(sessions), (viewer) =>
    Effect.forEach(sessions, (session) => viewer(session, serverOf(session)))
  )

export const view = (session: Session, server: ServerHealth) =>
  Effect.flatMap(viewerOf([session]), (viewer) => viewer(session, server))

/** The view of a record that a command has just written, and so needs no reconciling. */
export const freshView = (session: Session) =>
  Effect.flatMap(driverOf(session), ({ server }) => view(session, server !== null && !session.stopped ? "up" : null))
