import { Effect, Either, Schema } from "effect"
import {
  type AgentRequest,
  announcingThread,
  approvalId,
  type Decision,
  decisionText,
  isNamedBy,
  isRecorded,
  lastingId,
  needsAnswer,
  requestId,
  requestText
} from "../../domain/approval.ts"
import { switchOption, textOption } from "../../domain/command.ts"
import { BadUsage, NoApprovalPending } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { allowForSession, approvalAnswered, showRequest } from "../../domain/record/lifecycle.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { remark, together, when } from "../../domain/record/transition.ts"
import type { Line } from "../../services/index.ts"
import { logFailure, Reporter, SessionStore } from "../../services/index.ts"
import { driverOf } from "../harness/registry.ts"
import { change } from "../records/change.ts"
import { recordRequests } from "../records/requests.ts"
import { reconcileOver } from "../records/turn-state.ts"
import { freshView } from "../records/views.ts"
import { openLine } from "./agent/line.ts"
import { sendMessage } from "./agent/outbox.ts"

export const DenyOptions = Schema.Struct({
  /** Without it, the one that the session last showed is meant. */
  request: textOption("--request <id>", "answer only if this is the request, as show prints it")
})
export type DenyOptions = typeof DenyOptions.Type

export const ApproveOptions = Schema.Struct({
  ...DenyOptions.fields,
  answer: textOption("--answer <text>", "the answer to a question, or a JSON object for a form"),
  forSession: switchOption("--for-session", "also allow the very same request whenever it comes again in this session")
})
export type ApproveOptions = typeof ApproveOptions.Type

/** Every request that the session waits on, in full. The note holds only one. */
export const requestsOf = Effect.fn("requestsOf")(function* (id: SessionId) {
  const session = yield* (yield* SessionStore).read(id)
  const { capabilities, control } = yield* driverOf(session)
  if (session.agent.nativeId === null || session.state.stopped || !capabilities.approvals) return []
  const pending = yield* (yield* (yield* control).open(session)).requests(session)
  // No hook announces a sub-agent's form, and once the turn has ended no other reader looks for one.
  if (pending.length > 0 && !inTurn(session))
    yield* recordRequests(session, pending, "user").pipe(logFailure("Recording a request"))
  return pending.map((one) => ({
    id: requestId(session, one),
    lastingId: lastingId(one),
    kind: one.kind,
    text: requestText(session, one),
    form: one.form ?? null
  }))
}, Effect.scoped)

/**
 * A hook records the next request moments after the last was answered, so a repeated command could take it unseen.
 * Such a request counts as shown only once a reader has matched it to the agent's own. The supervisor is no reader.
 */
const shownRequest = (session: Session) =>
  Effect.gen(function* () {
    const { id } = session
    const { approval } = session.state
    if (approval === null) return null
    if (announcingThread(session) === null && !approval.unseen) return approvalId(approval)
    const events = yield* (yield* SessionStore).timeline(id)
    const sinceMessage = events.slice(events.findLastIndex(({ type }) => type === "message") + 1)
    const asked = sinceMessage.filter((event) => event.type === "status" && event.status === "asking")
    return asked.length > 1 ? null : approvalId(approval)
  })

const mismatch = (session: Session, pending: ReadonlyArray<AgentRequest>) => {
  const other = pending.find((one) => isRecorded(session, one)) ?? pending[0]
  const detail =
    other === undefined
      ? "is not waiting for an approval"
      : `is waiting on request ${requestId(session, other)}, which is not the one that you were shown, so nothing was answered`
  return new NoApprovalPending({ sessionId: session.id, detail })
}

const declined = "I won't answer that. Use your own judgement."

/** A question that doesn't pause its turn takes its answer as a message. */
const answerByMessage = (line: Line, id: SessionId, decision: Decision) =>
  Effect.gen(function* () {
    const text = decision.allow ? decision.answer : declined
    if (text === null) return yield* new BadUsage({ detail: "Give --answer your answer" })
    return yield* freshView(yield* sendMessage(line, id, { text }))
  })

const decide = Effect.fn("decide")(function* (id: SessionId, named: string | undefined, decision: Decision) {
  // The shown request is read before waiting for the ticket, whose holder may be answering this very request.
  const meant = named ?? (yield* shownRequest(yield* (yield* SessionStore).read(id)))
  const { session, line } = yield* openLine(id)
  const pending = yield* line.requests(session)
  const request = pending.find((one) => isNamedBy(meant, session, one))
  if (request === undefined) {
    // With nothing pending, the record may be behind. A new request is left for a reader, who will show it.
    if (pending.length === 0 && inTurn(session)) yield* reconcileOver(line, session, "user")
    return yield* mismatch(session, pending)
  }

  const isForSession = decision.allow && decision.forSession === true
  if (isForSession && needsAnswer(request)) {
    return yield* new BadUsage({ detail: "A question is answered each time, so leave out --for-session" })
  }
  if (!("decide" in request)) return yield* answerByMessage(line, id, decision)

  const send = yield* Either.mapLeft(request.decide(decision), (detail) => new BadUsage({ detail }))
  const next = pending.find((one) => one !== request)
  // The record moves first, as the agent's next hook can fire before the agent confirms. If the reply is lost, the
  // request is still pending, and the next reader puts it back.
  const answered = yield* change(
    id,
    together(
      remark(decisionText(request, decision), "user"),
      when(() => isForSession, allowForSession(request)),
      when((latest) => isRecorded(latest, request), next ? showRequest(next) : approvalAnswered)
    )
  )
  yield* Effect.tapError(send, ({ summary }) => change(id, remark(`That may not have reached the agent. ${summary}`)))
  if (decision.allow && !needsAnswer(request) && !(yield* driverOf(session)).capabilities.leavesSandbox)
    yield* (yield* Reporter).notice(
      'It still runs in the sandbox, which only "hosts" and "expose" in spex.local.json open.'
    )
  return yield* freshView(answered)
}, Effect.scoped)

/** Allows one request: once, or for the rest of the session. */
export const approve = Effect.fn("approve")(function* (
  id: SessionId,
  { request, answer, forSession = false }: ApproveOptions = {}
) {
  if (answer !== undefined) yield* checkText("answer", answer, limits.messageCharacters)
  return yield* decide(id, request, { allow: true, answer: answer ?? null, ...(forSession && { forSession }) })
})

/** Refuses one request. The agent is told, and its turn goes on. */
export const deny = (id: SessionId, { request }: DenyOptions = {}) => decide(id, request, { allow: false })
