/** What the supervisor has to do for one session, as its record alone tells. */

import type { SessionId } from "./ids.ts"
import { mayBeInTurn } from "./lifecycle.ts"
import { firstPrompt } from "./outbox.ts"
import type { Session } from "./session.ts"

/** The session was queued, and no agent has been given its prompt yet. */
export const isUnstarted = (session: Session) =>
  session.queuedLaunch !== null && session.nativeId === null && firstPrompt(session)?.state === "queued"

export const awaitedSessions = ({ queuedLaunch }: Session) => queuedLaunch?.after ?? []

/** Tells one turn from the next. */
export const turnStamp = ({ turn, createdAt }: Session) => turn?.at ?? createdAt

/** The note about the limit that interrupted the session's latest turn, or null if no limit did. */
export const exceededLimit = (session: Session) => {
  const exceeded = session.budget?.exceeded
  return exceeded && exceeded.at >= turnStamp(session) ? exceeded.text : null
}

/** What follows a turn that has ended, with no need of a person. */
export const nextStep = (session: Session): "message" | "finish" | null => {
  const { status, proposal, stopped, held, finish, approval } = session
  if (stopped || approval !== null || (status !== "awaiting" && status !== "asking")) return null
  // A task that never started is asking about the work that it was to follow, which a held message doesn't answer.
  if (isUnstarted(session)) return null
  if (held.length > 0) return exceededLimit(session) === null ? "message" : null
  return proposal === "merge" && finish !== null && finish.doneFor !== turnStamp(session) ? "finish" : null
}

export const isFinishDue = (session: Session) => nextStep(session) === "finish" && !mayBeInTurn(session)

/** A turn that waits for an approval keeps its slot, since an answer sets it going at once. */
export const holdsSlot = (session: Session) =>
  session.origin === "dispatched" && !session.stopped && mayBeInTurn(session)

/** Whether the session would start a turn now, if there were a slot. */
export const wantsSlot = (session: Session, now: string) => {
  if (session.stopped || mayBeInTurn(session)) return false
  if (session.status !== "queued") return nextStep(session) === "message"
  return awaitedSessions(session).length === 0 && (session.failure?.retryAt ?? now) <= now
}

export const isWaiting = ({ status, stopped }: Session) => status === "queued" && !stopped

export const needsSupervisor = (session: Session) =>
  holdsSlot(session) || isWaiting(session) || nextStep(session) !== null

export type WaitingFor =
  | { readonly kind: "slot" }
  /** These sessions have to land first. */
  | { readonly kind: "session"; readonly sessions: ReadonlyArray<SessionId> }
  | { readonly kind: "retry"; readonly at: string; readonly attempt: number }
  /** The queue is paused, as other sessions keep failing. */
  | { readonly kind: "pause"; readonly reason: string }
  /** The session was stopped. */
  | { readonly kind: "resume" }

export const waitingFor = (session: Session): WaitingFor | null => {
  const { status, stopped, failure } = session
  if (status !== "queued") return null
  if (stopped) return { kind: "resume" }
  if (awaitedSessions(session).length > 0) return { kind: "session", sessions: awaitedSessions(session) }
  return failure?.retryAt ? { kind: "retry", at: failure.retryAt, attempt: failure.retries } : { kind: "slot" }
}
