import { Effect } from "effect"
import type { AgentRequest } from "../../domain/approval.ts"
import { announcingThread, isAllowedForSession, isRecorded, storedKey } from "../../domain/approval.ts"
import { approvalAnswered, setUnseen, showRequest } from "../../domain/record/lifecycle.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { together, unlessChanged, when } from "../../domain/record/transition.ts"
import { SessionStore } from "../../services/index.ts"
import { change } from "./change.ts"

/** Keeps a record's approval true to what its agent, and that agent's sub-agents, are waiting for. */

const matchRequests = (session: Session, pending: ReadonlyArray<AgentRequest>, seenBy: Actor) =>
  Effect.gen(function* () {
    const [{ id }, { approval }] = [session, session.state]
    // The supervisor answers what has been allowed for the session.
    const forPerson = pending.filter((one) => !isAllowedForSession(session, one))
    const request = forPerson.find((one) => isRecorded(session, one)) ?? forPerson[0]
    if (request === undefined)
      return approval === null ? session : yield* change(id, unlessChanged(session, approvalAnswered))
    // Only a command that shows the request to a person may make it the one that a bare `approve` answers.
    const isUnseen = seenBy === "spex"
    const isMatched = approval?.requestId === storedKey(session, request)
    if (isUnseen ? isRecorded(session, request) : isMatched) return session
    const shown = unlessChanged(session, together(showRequest(request), setUnseen(isUnseen)))
    // The user has already been notified of what a hook recorded, even if the driver words it differently.
    const notified = announcingThread(session) === request.threadId
    return notified ? (yield* (yield* SessionStore).update(id, shown)).session : yield* change(id, shown)
  })

/** Gives the record as it then stands. A reader goes on to show that, even if the supervisor's write got there first. */
export const recordRequests = (session: Session, pending: ReadonlyArray<AgentRequest>, seenBy: Actor) =>
  Effect.gen(function* () {
    const latest = yield* matchRequests(session, pending, seenBy)
    if (!latest.state.approval?.unseen || seenBy === "spex") return latest
    const isSame = ({ state }: Session) => state.approval?.requestId === latest.state.approval?.requestId
    yield* (yield* SessionStore).update(latest.id, when(isSame, setUnseen(false)))
    return latest
  })
