import { Effect } from "effect"
import { inTurn } from "../../domain/lifecycle.ts"
import type { Session } from "../../domain/session.ts"
import { type ServerHealth, viewOf } from "../../domain/view.ts"
import { Git, logFailureAs } from "../../services/index.ts"
import { driverOf, livenessOf } from "./registry.ts"

/** A record keeps its last landing, which a later merge builds on. It reads as landed only while the base has it and nothing has followed. */
const stillLanded = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const landed = sessions.filter((session) => session.landed !== null && !inTurn(session))
    const holds =
      landed.length === 0
        ? []
        : yield* (yield* Git).stillLanded(landed).pipe(logFailureAs("Checking what has landed", []))
    return new Set(landed.filter((_, index) => holds[index]))
  })

/** Records as the user sees them. */
export const viewsOf = (sessions: ReadonlyArray<Session>, serverOf: (session: Session) => ServerHealth) =>
  Effect.flatMap(stillLanded(sessions), (landed) =>
    Effect.forEach(sessions, (session) =>
      Effect.map(livenessOf(session), (liveness) => viewOf(session, liveness, serverOf(session), landed.has(session)))
    )
  )

export const view = (session: Session, server: ServerHealth) =>
  Effect.zipWith(livenessOf(session), stillLanded([session]), (liveness, landed) =>
    viewOf(session, liveness, server, landed.size > 0)
  )

/** The view of a record that a command has just written, and so needs no reconciling. */
export const freshView = (session: Session) =>
  Effect.flatMap(driverOf(session), ({ server }) => view(session, server !== null && !session.stopped ? "up" : null))
