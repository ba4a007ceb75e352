import type { AgentRequest } from "../approval.ts"
import {
  awaitsSubagent,
  isRecorded,
  isSubagentKey,
  needsAnswer,
  requestFingerprint,
  requestText,
  shortened,
  storedKey
} from "../approval.ts"
import { count } from "../naming.ts"
import type { TurnOutcome } from "../turn-outcome.ts"
import { usualDeadlines } from "./instructions.ts"
import { limitHitBy, mayBeInTurn, stallOf } from "./pending-work.ts"
import type { Fields, Session } from "./session.ts"
import type { Actor, Standing } from "./standing.ts"
import { asking, noteOf, queued, working } from "./standing.ts"
import type { Transition } from "./transition.ts"
import { amend, amendWith, logged, together, when } from "./transition.ts"

/** The transitions of a session's standing. */

const isSame = (a: Standing, b: Standing) =>
  a.kind === b.kind && noteOf(a) === noteOf(b) && (a.kind !== "done" || b.kind !== "done" || a.proposal === b.proposal)

/** A standing only ever changes here. That ends any request, and calls off any step that spex was taking. */
export const stand = (standing: Standing) =>
  when(
    ({ state }) => !isSame(state.standing, standing),
    amend({
      state: { standing, approval: null, step: null },
      queue: {
        ...((standing.kind === "done" || standing.kind === "asking") && { failure: null }),
        ...(standing.kind === "done" && { stall: null })
      }
    })
  )

export const setProvisional = (provisional: Standing | null) => amend({ state: { provisional } })

/** What follows a turn that spex itself has cut short. Null for any other turn. */
const afterCuttingShort = (session: Session): Standing | null => {
  const [hit, stall, { maxMinutes, maxTokens, pinned }] = [limitHitBy(session), stallOf(session), session.instructions]
  if (hit !== null) {
    const limit = hit.limit === "tokens" ? count(maxTokens ?? 0, "token") : count(maxMinutes ?? 0, "minute")
    return asking("limit", `It was interrupted at its limit of ${limit}. Send it a message to give it as much again.`)
  }
  if (stall === null) return null
  const silence = `showed no sign of life for ${count((pinned ?? usualDeadlines).stallMinutes, "minute")}`
  return stall.carriesOn
    ? queued(`It ${silence}, and was interrupted. A command may have hung, or waited for input.`)
    : asking("stalled", `It was interrupted, as its turn ${silence}. Send it a message to go on.`)
}

const lastWord = (session: Session, { kind, detail }: TurnOutcome, declared: Standing | null): Standing => {
  const { provisional } = session.state
  if (kind === "failed") return declared ?? { kind: "failed", note: detail }
  return (
    (kind === "completed" ? (provisional ?? declared) : (declared ?? provisional)) ??
    afterCuttingShort(session) ??
    asking(kind === "completed" ? "undeclared" : "interrupted", detail)
  )
}

/** Ends the turn with what the agent declared, else with its outcome. A record that has already ended stays as it is. */
export const endTurn =
  (outcome: TurnOutcome, declared: Standing | null): Transition =>
  (session, at) =>
    when(mayBeInTurn, stand(lastWord(session, outcome, declared)), setProvisional(null))(session, at)

export const markStopped = (declared: Standing | null, by: Actor = "user"): Transition =>
  when(
    ({ state }) => !state.stopped,
    endTurn({ kind: "interrupted", detail: "Stopped in the middle of a turn." }, declared),
    amend({ state: { stopped: true, step: null } }),
    logged({ type: "stopped", by })
  )

/** Takes the session online. `found` is what its driver has found out or started for that. */
export const markResumed = (found: Pick<Fields, "launcher" | "agent">, text: string | null, by: Actor) =>
  together(amend({ ...found, state: { stopped: false } }), logged({ type: "resumed", by, text }))

/**
 * What the Stop gate publishes. While a sub-agent waits for a person, the session shows that request, and the outcome
 * is kept for later.
 */
export const declareOutcome =
  (standing: Standing): Transition =>
  (session, at) =>
    (awaitsSubagent(session) ? setProvisional(standing) : stand(standing))(session, at)

/** Only a sub-agent can ask once the turn has ended. The turn's outcome is then kept until the sub-agent has its answer. */
export const awaitApproval =
  (subject: string, asked: Standing, requestId: string | null = null): Transition =>
  (session, at) => {
    const { standing, stopped } = session.state
    const hasEnded = !mayBeInTurn(session)
    if (stopped || (hasEnded && !isSubagentKey(requestId))) return null
    return together(
      stand(asked),
      amend({ state: { approval: { subject, requestId, at }, ...(hasEnded && { provisional: standing }) } })
    )(session, at)
  }

/** Makes the record show the given request. */
export const showRequest =
  (request: AgentRequest): Transition =>
  (session, at) => {
    const asked = asking(needsAnswer(request) ? "answer" : "approval", shortened(requestText(session, request)))
    const [{ approval }, requestId] = [session.state, storedKey(session, request)]
    return approval !== null && isRecorded(session, request)
      ? together(stand(asked), amend({ state: { approval: { ...approval, requestId } } }))(session, at)
      : awaitApproval(shortened(request.subject), asked, requestId)(session, at)
  }

export const setUnseen = (unseen: boolean) =>
  amendWith(({ state: { approval } }) => approval && { state: { approval: { ...approval, unseen } } })

export const approvalAnswered: Transition = (session, at) =>
  session.state.approval && stand((awaitsSubagent(session) && session.state.provisional) || working)(session, at)

export const allowForSession = (request: AgentRequest) =>
  amendWith((session) => {
    const subject = isRecorded(session, request) ? (session.state.approval?.subject ?? "") : shortened(request.subject)
    const allowed = [...session.instructions.allowed, { subject, fingerprint: requestFingerprint(request) }]
    return { instructions: { allowed } }
  })

export const retitle = (title: string) => amend({ title })
