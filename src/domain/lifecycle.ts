import { awaitsSubagent, isSubagentKey } from "./approval.ts"
import type { Proposal, Session, Status } from "./session.ts"
import { amend, note, type Transition, together, when } from "./transition.ts"
import type { Failure } from "./unattended.ts"

export interface Standing {
  readonly status: Status
  readonly proposal: Proposal
  readonly note: string | null
}

/** Why a turn failed, which decides whether trying again could help. */
export interface FailureCause {
  readonly kind: Failure["kind"]
  /** When the limit lifts, if the agent says. */
  readonly resetAt: string | null
}

/** How a turn ended when no Stop hook said so. */
export interface TurnOutcome {
  readonly kind: "failed" | "interrupted" | "completed"
  readonly detail: string
  readonly cause?: FailureCause
}

export const working: Standing = { status: "active", proposal: null, note: null }
export const queued = (note: string | null = null): Standing => ({ status: "queued", proposal: null, note })
export const asking = (text: string): Standing => ({ status: "asking", proposal: null, note: text })

const gotSomewhere = ({ status }: Standing) => status === "awaiting" || status === "asking"

/** Status, proposal and note only ever change here, together. */
export const stand =
  (standing: Standing): Transition =>
  (session, at) =>
    session.status === standing.status && session.proposal === standing.proposal && session.note === standing.note
      ? null
      : {
          session: { ...session, ...standing, approval: null, ...(gotSomewhere(standing) && { failure: null }) },
          events: [{ type: "status", at, ...standing }]
        }

/** A turn is under way: the agent is working, or is paused on an approval. */
export const inTurn = (session: Session) => session.status === "active" || session.approval !== null

export const mayBeInTurn = (session: Session) => inTurn(session) || session.provisional !== null

const lastWord = ({ provisional }: Session, { kind, detail }: TurnOutcome, declared: Standing | null): Standing => {
  if (kind === "failed") return declared ?? { status: "error", proposal: null, note: detail }
  return (kind === "completed" ? (provisional ?? declared) : (declared ?? provisional)) ?? asking(detail)
}

/** Ends the turn with what the agent declared, else with its outcome. A record that has already ended stays as it is. */
export const endTurn =
  (outcome: TurnOutcome, declared: Standing | null): Transition =>
  (session, at) =>
    when(mayBeInTurn, stand(lastWord(session, outcome, declared)), amend({ provisional: null }))(session, at)

export const markStopped = (declared: Standing | null): Transition =>
  when(
    (session) => !session.stopped,
    endTurn({ kind: "interrupted", detail: "Stopped in the middle of a turn." }, declared),
    amend({ stopped: true }),
    note("stopped")
  )

/**
 * What the Stop gate publishes. While a sub-agent waits for a person, the session shows that request, and the outcome
 * is kept for later.
 */
export const declareOutcome =
  (standing: Standing): Transition =>
  (session, at) =>
    (awaitsSubagent(session) ? amend({ provisional: standing }) : stand(standing))(session, at)

/** Only a sub-agent can ask once the turn has ended. The turn's outcome is then kept until the sub-agent has its answer. */
export const awaitApproval =
  (subject: string, text: string, requestId: string | null = null): Transition =>
  (session, at) => {
    const { status, proposal, note } = session
    const hasEnded = !mayBeInTurn(session)
    if (session.stopped || (hasEnded && !isSubagentKey(requestId))) return null
    return together(
      stand(asking(text)),
      amend({ approval: { subject, requestId, at }, ...(hasEnded && { provisional: { status, proposal, note } }) })
    )(session, at)
  }

export const approvalAnswered: Transition = (session, at) =>
  session.approval && stand((awaitsSubagent(session) && session.provisional) || working)(session, at)

/** This many failed tool calls in a row make a worker stuck. */
export const stuckAfter = 3

export const toolFailed =
  (lastCallId: string | null, lastError: string): Transition =>
  (session, at) =>
    lastCallId !== null && session.toolFailures?.lastCallId === lastCallId
      ? null
      : amend({ toolFailures: { count: (session.toolFailures?.count ?? 0) + 1, lastError, lastCallId } })(session, at)

export const endFailureStreak: Transition = when((s) => s.toolFailures !== null, amend({ toolFailures: null }))

/** Whether the hook after a tool call could change the record. If not, the hook script ends before Node starts. */
export const watchesTools = (session: Session) =>
  inTurn(session) && (session.approval !== null || session.toolFailures !== null)
