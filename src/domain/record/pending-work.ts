import { awaitsMessage } from "../approval.ts"
import type { Outcome } from "./landing-state.ts"
import type { Session } from "./session.ts"
import type { Standing } from "./standing.ts"

/** What is under way for one session, and what is due, as its record alone tells. */

export const stands = ({ state }: Session, ...kinds: ReadonlyArray<Standing["kind"]>) =>
  kinds.includes(state.standing.kind)

/** A turn is under way: the agent is working, or is paused on an approval. */
export const inTurn = (session: Session) => stands(session, "working") || session.state.approval !== null

export const mayBeInTurn = (session: Session) => inTurn(session) || session.state.provisional !== null

/** A launch's prompt, while it is not known to be saved. It has the session's own id. */
export const firstPrompt = ({ id, agent }: Session) => agent.outbox.find((entry) => entry.id === id)

/** The session was queued, and no agent has been given its prompt yet. */
export const isUnstarted = (session: Session) =>
  session.queue.wasQueued && session.agent.nativeId === null && firstPrompt(session)?.state === "queued"

/** Another agent has worked in its worktree, even if the present one has not begun. */
export const wasHandedOver = ({ agent }: Session) => agent.earlier.length > 0

/** Tells one turn from the next. */
export const turnStamp = ({ agent, createdAt }: Session) => agent.turn?.at ?? createdAt

/** What the worker said as it finished, unless it has gone on since. */
export const declarationOf = ({ state: { standing } }: Session) =>
  standing.kind === "done" ? { proposal: standing.proposal, note: standing.note } : null

/** How far the finishing of the latest turn's proposal has got. */
export const outcomeOf = (session: Session) => {
  const { finishing } = session.landing
  return finishing?.turn === turnStamp(session) ? finishing.outcome : null
}

/** The limit that the session's latest turn went past, if it did. */
export const limitHitBy = (session: Session) => {
  const { limitHit } = session.queue
  return limitHit !== null && limitHit.at >= turnStamp(session) ? limitHit : null
}

export const stallOf = (session: Session) => {
  const { stall } = session.queue
  return stall?.turn === turnStamp(session) ? stall : null
}

const isStillToFinish = (outcome: Outcome | null) =>
  outcome === null ||
  (outcome.kind === "shipping" && !outcome.isParked) ||
  ["baseFails", "behind", "reviewing", "approved", "delayed"].includes(outcome.kind)

/** What follows a turn that has ended, with no need of a person. */
export const nextStep = (session: Session): "message" | "finish" | null => {
  const { state, agent, instructions } = session
  if (state.stopped || state.approval !== null || !stands(session, "done", "asking")) return null
  // A task that never started is asking about the work that it was to follow, which a kept message doesn't answer.
  if (isUnstarted(session)) return null
  if (agent.forNextTurn.length > 0) return limitHitBy(session) === null ? "message" : null
  const isProposed = declarationOf(session)?.proposal === "merge" && instructions.finish !== null
  return isProposed && isStillToFinish(outcomeOf(session)) ? "finish" : null
}

export const isFinishDue = (session: Session) => nextStep(session) === "finish" && !mayBeInTurn(session)

/** The supervisor follows such a turn. */
export const hasLiveTurn = (session: Session) =>
  session.origin === "dispatched" && !session.state.stopped && mayBeInTurn(session)

/** The turn stands still until a person answers. */
export const isPausedForPerson = (session: Session) =>
  hasLiveTurn(session) && session.state.approval !== null && !awaitsMessage(session)

export const holdsSlot = (session: Session) => hasLiveTurn(session) && !isPausedForPerson(session)

/** Whether the session would start a turn now, if there were a slot. */
export const wantsSlot = (session: Session, now: string) => {
  if (session.state.stopped || mayBeInTurn(session)) return false
  if (!stands(session, "queued")) return nextStep(session) === "message"
  return session.instructions.after.length === 0 && (session.queue.failure?.retryAt ?? now) <= now
}

export const isWaiting = (session: Session) => stands(session, "queued") && !session.state.stopped

export const needsSupervisor = (session: Session) =>
  hasLiveTurn(session) || isWaiting(session) || nextStep(session) !== null || session.reviews !== null
