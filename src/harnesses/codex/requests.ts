/** What a thread, and its sub-agents' threads, are waiting for. */

import { Clock, Effect } from "effect"
import type { AgentRequest } from "../../domain/approval.ts"
import { announcingThread } from "../../domain/approval.ts"
import type { NativeId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import type { PendingRequest } from "../../services/index.ts"
import type { Connection, ThreadState } from "./client/contract.ts"
import { isBusy } from "./turn-end.ts"

/** The hook that reports an approval runs just before the server starts to wait for it. */
const hookLeadMs = 2000

export const busySubagents = (connection: Connection, threadId: NativeId) =>
  Effect.map(connection.subagents(threadId), (all) => all.flatMap(({ id, state }) => (isBusy(state) ? [id] : [])))

/** A message that is on its way will answer the question, so it isn't shown again meanwhile. */
const unansweredQuestion = (connection: Connection, { agent: { outbox, turn } }: Session, threadId: NativeId) =>
  Effect.gen(function* () {
    const question = yield* connection.openQuestion(threadId)
    const sent = outbox.flatMap(({ id, state, turnId }) => (turnId === turn?.id && state !== "started" ? [id] : []))
    if (question === null || sent.length === 0) return question
    const arrived = (yield* connection.savedMessages(threadId, sent)).size === sent.length
    return arrived ? yield* connection.openQuestion(threadId) : null
  })

/**
 * An unwatched sub-agent's state shows none of its requests, so each busy sub-agent is asked. The root thread's state
 * shows the kinds that spex knows. With `thorough`, a root that shows none is asked too: that costs several reads, and
 * refuses any request of another kind.
 */
export const pendingRequests = (
  connection: Connection,
  session: Session,
  threadId: NativeId,
  state: ThreadState,
  thorough = true
) =>
  Effect.gen(function* () {
    const askRoot = state === "waiting" || (state === "running" && (thorough || session.state.approval !== null))
    const threads = [...(askRoot ? [threadId] : []), ...(yield* busySubagents(connection, threadId))]
    const announcer = announcingThread(session)
    const announced =
      session.state.approval && threads.includes(announcer ?? "") ? Date.parse(session.state.approval.at) : null
    const patienceMs =
      announced === null ? 0 : Math.min(hookLeadMs, announced + hookLeadMs - (yield* Clock.currentTimeMillis))
    const paused = yield* connection.requests(threads, { threadId: announcer ?? threadId, patienceMs })
    const question = isBusy(state) ? yield* unansweredQuestion(connection, session, threadId) : null
    const all: ReadonlyArray<PendingRequest | AgentRequest> = question === null ? paused : [...paused, question]
    return all
  })
