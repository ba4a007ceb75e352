import { Effect } from "effect"
import { inTurn, isWaiting, needsSupervisor } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { type ServerHealth, viewOf } from "../../domain/record/view.ts"
import { logFailureAs, SessionWork, Supervisor } from "../../services/index.ts"
import { driverOf, livenessOf } from "../harness/registry.ts"
import { queuePause } from "./queue-files.ts"

/**
 * A record keeps its last landing, which a later merge builds on. A session reads as landed only while the base has
 * that landing and the session has committed nothing since.
 */
export const stillLanded = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const landed = sessions.filter((session) => session.landing.landed !== null && !inTurn(session))
    const holds =
      landed.length === 0
        ? []
        : yield* (yield* SessionWork).stillLanded(landed).pipe(logFailureAs("Checking what has landed", []))
    return new Set(landed.filter((_, index) => holds[index]))
  })

/** Finds out once what all of these sessions' views need. A command that is about to start a supervisor leaves `isHalted` out. */
const viewerOf = (sessions: ReadonlyArray<Session>, isHalted = false) =>
  Effect.map(
    Effect.all([stillLanded(sessions), sessions.some(isWaiting) ? queuePause.read : Effect.succeed(null)]),
    ([landed, pause]) =>
      (session: Session, server: ServerHealth) =>
        Effect.map(livenessOf(session), (liveness) =>
          viewOf(session, { liveness, server, isLanded: landed.has(session), pause: pause?.reason ?? null, isHalted })
        )
  )

/** Records as the user sees them. */
export const viewsOf = (sessions: ReadonlyArray<Session>, serverOf: (session: Session) => ServerHealth) =>
  Effect.gen(function* () {
    const viewer = yield* viewerOf(sessions, sessions.some(needsSupervisor) && (yield* (yield* Supervisor).isHalted))
    return yield* Effect.forEach(sessions, (session) => viewer(session, serverOf(session)))
  })

export const view = (session: Session, server: ServerHealth) =>
  Effect.flatMap(viewerOf([session]), (viewer) => viewer(session, server))

/** The view of a record that a command has just written, and so needs no reconciling. */
export const freshView = (session: Session) =>
  Effect.flatMap(driverOf(session), ({ server }) =>
    view(session, server !== null && !session.state.stopped ? "up" : null)
  )
