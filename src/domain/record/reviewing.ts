import { awaitsMessage } from "../approval.ts"
import type { Declaration } from "../declaration.ts"
import type { Hold } from "../holds/hold.ts"
import { reviewerCanClear } from "../holds/hold.ts"
import type { SessionId } from "../ids.ts"
import type { Activity } from "../observation.ts"
import { finishedAs } from "./finishing.ts"
import type { AgentReview, Verdict } from "./landing-state.ts"
import { declarationOf, hasLiveTurn, isFinishDue, isWaiting, outcomeOf } from "./pending-work.ts"
import { phaseOf } from "./phase.ts"
import type { Session } from "./session.ts"
import type { Transition } from "./transition.ts"
import { amend, logged, together, when } from "./transition.ts"

/** A second agent's review of a session's work. The reviewer runs as a session of its own, which no list shows. */

export const isListed = ({ reviews }: Pick<Session, "reviews">) => reviews === null

/** The reviewer whose verdict the session's work is waiting for. */
export const awaitedReviewer = (session: Session) => {
  const outcome = outcomeOf(session)
  return outcome?.kind === "reviewing" && isFinishDue(session) ? outcome.reviewer : null
}

/** A reviewer proposes the merge, or doesn't. */
export const declarationOfVerdict = ({ decision, note }: Verdict): Declaration => ({
  version: 1,
  kind: "done",
  proposal: decision === "approve" ? "merge" : null,
  note
})

export const verdictOf = (reviewer: Session): Verdict | null => {
  const declared = declarationOf(reviewer)
  return declared && { decision: declared.proposal === "merge" ? "approve" : "revise", note: declared.note ?? "" }
}

/**
 * Code of the worker's that a reviewer runs could leave a verdict too. So an approval counts only if it is what the
 * reviewer's own last command for a verdict says.
 */
export const approvesByItsOwnCommand = (history: ReadonlyArray<Activity>) =>
  history
    .flatMap(({ kind, text }) => (kind === "command" ? (/\bsession\s+verdict\s+(\S+)/.exec(text)?.[1] ?? []) : []))
    .at(-1) === "approve"

/** Nobody answers a reviewer, so one that waits for a message has said all that it will. */
const hasEnded = (reviewer: Session) => awaitsMessage(reviewer) || !(hasLiveTurn(reviewer) || isWaiting(reviewer))

/** By the reviewer's id, the session of each review that has ended, is no longer wanted, or has lost its reviewer. */
export const reviewsToEnd = (sessions: ReadonlyArray<Session>) => {
  const awaited = new Map<SessionId, SessionId>()
  for (const one of sessions) {
    const reviewer = awaitedReviewer(one)
    if (reviewer !== null) awaited.set(reviewer, one.id)
  }
  for (const one of sessions) {
    if (one.reviews === null) continue
    if (awaited.has(one.id) && !hasEnded(one)) awaited.delete(one.id)
    else awaited.set(one.id, one.reviews)
  }
  return awaited
}

/** Whether the reviewer has approved this very change, and knew of each of these holds. */
export const isApproved = (
  { landing: { review } }: Session,
  head: string,
  change: string,
  holds: ReadonlyArray<Hold>
) =>
  review?.verdict?.decision === "approve" &&
  review.head === head &&
  review.change === change &&
  holds.every((hold) => review.holds.some((told) => JSON.stringify(told) === JSON.stringify(hold)))

export const beginReview = (review: Omit<AgentReview, "verdict">, reviewer: SessionId, passed: string | null) =>
  together(
    amend({ landing: { review: { ...review, verdict: null } } }),
    finishedAs({ kind: "reviewing", reviewer, passed })
  )

/** Work that is approved goes back in line. What follows the other verdict is a send-back. */
export const verdictGiven =
  (verdict: Verdict, launcher: string, tokens: number | null): Transition =>
  (session, at) => {
    const [{ review }, outcome, approves] = [session.landing, outcomeOf(session), verdict.decision === "approve"]
    if (review === null || outcome?.kind !== "reviewing") return null
    const cleared = approves ? review.holds.filter(reviewerCanClear) : []
    return together(
      amend({ landing: { review: { ...review, verdict } } }),
      logged({ type: "verdict", by: "reviewer", ...verdict, launcher, cleared, tokens }),
      when(() => approves, finishedAs({ kind: "approved", passed: outcome.passed }))
    )(session, at)
  }

/** What holds the session's work now. */
export const holdsOf = (session: Session): ReadonlyArray<Hold> => {
  const phase = phaseOf(session)
  if (phase.name === "held") return phase.holds
  return phase.name === "reviewing" ? (session.landing.review?.holds ?? []) : []
}
