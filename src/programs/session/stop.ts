import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { SessionStore } from "../../services/index.ts"
import { freshView } from "../helpers/views.ts"
import { stopAgent } from "./helpers/stop-agent.ts"

/** Ends the session's turn and its commands. The record, worktree, conversation and declaration stay. */
export const stop = Effect.fn("stop")(function* (id: SessionId) {
  const store = yield* SessionStore
  yield* store.acquireTicket(id)
  return yield* freshView(yield* stopAgent(yield* store.read(id)))
}, Effect.scoped)
