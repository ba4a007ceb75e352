import { Effect } from "effect"
import { inTurn } from "../../domain/lifecycle.ts"
import type { Session } from "../../domain/session.ts"
import { type ServerHealth, viewOf } from "../../domain/view.ts"
import { Git } from "../../services/index.ts"
import { livenessOf } from "./registry.ts"

/** A record keeps its last landing, which a later merge builds on. It reads as landed only while the base has it and nothing has followed. */
const stillLanded = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const landed = sessions.filter((session) => session.landed !== null && !inTurn(session))
    const holds = landed.length === 0 ? [] : yield* Effect.orElseSucceed((yield* Git).stillLanded(landed), () => [])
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
