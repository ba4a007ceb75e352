/** Keeps a record's approval true to what its agent, and that agent's sub-agents, are waiting for. */

import { Effect } from "effect"
import {
  type AgentRequest,
  announcingThread,
  isAllowedForSession,
  isRecorded,
  requestText,
  shortened,
  storedKey
} from "../../domain/approval.ts"
import { approvalAnswered, asking, awaitApproval, stand } from "../../domain/lifecycle.ts"
import type { Session } from "../../domain/session.ts"
import { amend, type Transition, together, unlessChanged } from "../../domain/transition.ts"
import { SessionStore } from "../../services/index.ts"
import { change } from "./record.ts"

/** Makes the record show the given request. */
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
    // The supervisor answers what has been allowed for the session.
    const forPerson = pending.filter((one) => !isAllowedForSession(session, one))
    const request = forPerson.find((one) => isRecorded(session, one)) ?? forPerson[0]
    if (request === undefined)
      return approval === null ? session : yield* change(id, unlessChanged(session, approvalAnswered))
    if (approval?.requestId === storedKey(session, request)) return session
    const shown = unlessChanged(session, showRequest(request))
    // The user has already been notified of what a hook recorded, even if the driver words it differently.
    const notified = announcingThread(session) === request.threadId
    return notified ? (yield* (yield* SessionStore).update(id, shown)).session : yield* change(id, shown)
  })
