import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { Locks, SessionStore } from "../../services/index.ts"
import { disarm } from "../landed/forge.ts"
import { callOff } from "../records/steps.ts"
import { freshView } from "../records/views.ts"
import { stopAgent } from "./agent/stop-agent.ts"
import { dismissReviewerOf } from "./closing/reviewer.ts"

/** Ends the session's turn and its commands, or its `setup` or check. The record, worktree, conversation and declaration stay. */
export const stop = Effect.fn("stop")(function* (id: SessionId) {
  yield* callOff(id)
  const [locks, store] = yield* Effect.all([Locks, SessionStore])
  yield* locks.acquireTicket(id)
  const stopped = yield* stopAgent(yield* store.read(id), "user")
  yield* dismissReviewerOf(stopped)
  yield* disarm(stopped)
  return yield* freshView(stopped)
}, Effect.scoped)
