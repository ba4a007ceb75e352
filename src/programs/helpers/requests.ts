/** Keeps a record's approval true to what its thread, and its sub-agents' threads, are waiting for. */
import { Clock, Effect } from "effect"
import {
  type AgentRequest,
  announcingThread,
  isRecorded,
  requestText,
  shortened,
  storedKey
} from "../../domain/approval.ts"
import { approvalAnswered, asking, awaitApproval, stand } from "../../domain/lifecycle.ts"
import type { Session } from "../../domain/session.ts"
import { amend, type Transition, together, unlessChanged } from "../../domain/transition.ts"
import { type Connection, type PendingRequest, SessionStore, type ThreadState } from "../../services/index.ts"
import { isBusy } from "../../harnesses/codex/turn-end.ts"
import { change } from "./record.ts"

/** The hook that reports an approval runs just before the server starts to wait for it. */
const hookLeadMs = 2000

export const busySubagents = (connection: Connection, threadId: string) =>
  Effect.map(connection.subagents(threadId), (all) => all.flatMap(({ id, state }) => (isBusy(state) ? [id] : [])))

/** A message that is on its way will answer the question, so it isn't shown again meanwhile. */
const unansweredQuestion = (connection: Connection, { outbox, turn }: Session, threadId: string) =>
  Effect.gen(function* () {
    const question = yield* connection.openQuestion(threadId)
    const sent = outbox.flatMap(({ id, state, turnId }) => (turnId === turn?.id && state !== "started" ? [id] : []))
    if (question === null || sent.length === 0) return question
    const arrived = (yield* connection.savedMessages(threadId, sent)).size === sent.length
    return arrived ? yield* connection.openQuestion(threadId) : null
  })

/**
 * An unwatched sub-agent's state shows none of its requests, so each busy one is asked. The root's shows the kinds that
 * spex knows. Asking it anyway is `thorough`: that costs several reads, and gets any other kind refused.
 */
export const pendingRequests = (
  connection: Connection,
  session: Session,
  threadId: string,
  state: ThreadState,
  thorough = true
) =>
  Effect.gen(function* () {
    const askRoot = state === "waiting" || (state === "running" && (thorough || session.approval !== null))
    const threads = [...(askRoot ? [threadId] : []), ...(yield* busySubagents(connection, threadId))]
    const announcer = announcingThread(session)
    const announced = session.approval && threads.includes(announcer ?? "") ? Date.parse(session.approval.at) : null
    const patienceMs =
      announced === null ? 0 : Math.min(hookLeadMs, announced + hookLeadMs - (yield* Clock.currentTimeMillis))
    const paused = yield* connection.requests(threads, { threadId: announcer ?? threadId, patienceMs })
    const question = isBusy(state) ? yield* unansweredQuestion(connection, session, threadId) : null
    const all: ReadonlyArray<PendingRequest | AgentRequest> = question === null ? paused : [...paused, question]
    return all
  })

/** Makes this the request that the record shows. */
export const showRequest =
  (request: AgentRequest): Transition =>
  (session, at) => {
    const text = shortened(requestText(session, request))
    const { approval } = session
    const requestId = storedKey(session, request)
    return approval !== null && isRecorded(session, request)
      ? together(stand(asking(text)), amend({ approval: { ...approval, requestId } }))(session, at)
      : awaitApproval(shortened(request.subject), text, requestId)(session, at)
  }

export const recordRequests = (session: Session, pending: ReadonlyArray<AgentRequest>) =>
  Effect.gen(function* () {
    const { id, approval } = session
    const request = pending.find((one) => isRecorded(session, one)) ?? pending[0]
    if (request === undefined)
      return approval === null ? session : yield* change(id, unlessChanged(session, approvalAnswered))
    if (approval?.requestId === storedKey(session, request)) return session
    const shown = unlessChanged(session, showRequest(request))
    // The user has already been notified of what a hook recorded, even if the server words it differently.
    const notified = announcingThread(session) === request.threadId
    return notified ? (yield* (yield* SessionStore).update(id, shown)).session : yield* change(id, shown)
  })
