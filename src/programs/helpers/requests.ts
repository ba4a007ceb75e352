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
import { amend, type Transition, together, unlessChanged, when } from "../../domain/transition.ts"
import { SessionStore, Unattended } from "../../services/index.ts"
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

const markUnseen =
  (unseen: boolean): Transition =>
  (session, at) =>
    session.approval && amend({ approval: { ...session.approval, unseen } })(session, at)

const matchRequests = (session: Session, pending: ReadonlyArray<AgentRequest>) =>
  Effect.gen(function* () {
    const { id, approval } = session
    // The supervisor answers what has been allowed for the session.
    const forPerson = pending.filter((one) => !isAllowedForSession(session, one))
    const request = forPerson.find((one) => isRecorded(session, one)) ?? forPerson[0]
    if (request === undefined)
      return approval === null ? session : yield* change(id, unlessChanged(session, approvalAnswered))
    // Only a command that shows the request to a person may make it the one that a bare `approve` answers.
    const isUnseen = yield* Unattended
    const isMatched = approval?.requestId === storedKey(session, request)
    if (isUnseen ? isRecorded(session, request) : isMatched) return session
    const shown = unlessChanged(session, together(showRequest(request), markUnseen(isUnseen)))
    // The user has already been notified of what a hook recorded, even if the driver words it differently.
    const notified = announcingThread(session) === request.threadId
    return notified ? (yield* (yield* SessionStore).update(id, shown)).session : yield* change(id, shown)
  })

/** Gives the record as it then stands. A reader goes on to show that, even if the supervisor's write got there first. */
export const recordRequests = (session: Session, pending: ReadonlyArray<AgentRequest>) =>
  Effect.gen(function* () {
    const latest = yield* matchRequests(session, pending)
    if (!latest.approval?.unseen || (yield* Unattended)) return latest
    const isSame = ({ approval }: Session) => approval?.requestId === latest.approval?.requestId
    yield* (yield* SessionStore).update(latest.id, when(isSame, markUnseen(false)))
    return latest
  })
