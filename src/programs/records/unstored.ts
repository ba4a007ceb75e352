import { Effect } from "effect"
import type { Session } from "../../domain/record/session.ts"
import { advance } from "../../domain/record/transition.ts"
import { SessionStore } from "../../services/index.ts"
import { now } from "./change.ts"

/** Runs a program whose changes to one record stay in memory. With no events given back, nobody is notified. */
export const withoutStoring = <A, E, R>(record: Session, program: Effect.Effect<A, E, R>) =>
  Effect.suspend(() => {
    let draft = record
    return Effect.updateService(program, SessionStore, (store) => ({
      ...store,
      update: (_, transition) =>
        Effect.map(now, (at) => {
          draft = advance(draft, transition, at)?.session ?? draft
          return { session: draft, events: [] }
        })
    }))
  })
