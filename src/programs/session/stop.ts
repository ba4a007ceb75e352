import { Effect } from "effect"
import { NoControlChannel } from "../../domain/errors/index.ts"
import { markStopped } from "../../domain/lifecycle.ts"
import type { Session } from "../../domain/session.ts"
import { SessionStore } from "../../services/index.ts"
import { change } from "../helpers/record.ts"
import { harnessOf, selfStartedRefusal } from "../helpers/registry.ts"
import { freshView } from "../observe/sessions.ts"
import { declaredStanding } from "../helpers/turn-outcome.ts"

/** The runtime goes first, so that `offline` is never said of something that still runs. The caller holds the ticket. */
export const halt = Effect.fn("halt")(function* (session: Session) {
  yield* (yield* harnessOf(session)).runtime.release(session)
  const released = yield* (yield* SessionStore).read(session.id)
  return yield* change(session.id, markStopped(yield* declaredStanding(released)))
})

/** Ends the session's turn and its commands. The record, worktree, conversation and declaration stay. */
export const stop = Effect.fn("stop")(function* (id: string) {
  const store = yield* SessionStore
  yield* store.acquireTicket(id)
  const session = yield* store.read(id)
  if (session.origin === "self-started") return yield* new NoControlChannel({ refusal: selfStartedRefusal })
  return yield* freshView(yield* halt(session))
}, Effect.scoped)
