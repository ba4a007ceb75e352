/** Which sessions get a turn next. Every decision is made from the records and the time. */

import type { SessionId } from "./ids.ts"
import { count } from "./naming.ts"
import {
  holdsSlot,
  inTurn,
  isPausedForPerson,
  isUnstarted,
  isWaiting,
  stands,
  turnStamp,
  wantsSlot,
  wasHandedOver
} from "./record/pending-work.ts"
import type { Failure } from "./record/queue-state.ts"
import type { Session } from "./record/session.ts"

/** This many sessions with the same failure pause the queue. */
export const pauseAfter = 3

/** So do this many turns that wait for a person. Each keeps its agent running. */
export const mostPausedTurns = 10

/** A turn that has run this long has got past whatever failed before it. */
const provenAfterMs = 60_000

const provenAt = (session: Session) => new Date(Date.parse(turnStamp(session)) + provenAfterMs).toISOString()

/** Failures with no known cause are the same if they begin alike, ids and numbers apart. */
const likeness = ({ kind, detail }: Failure) => (kind === "other" ? detail.replace(/\S*\d\S*/g, "").slice(0, 60) : kind)

const hasWorked = (session: Session, now: string) =>
  session.origin === "dispatched" &&
  session.agent.turn !== null &&
  (inTurn(session) ? provenAt(session) <= now : stands(session, "done"))

/** Why no new task should start. A turn that began after a failure, and worked, shows that its cause has gone. */
export const pauseReason = (sessions: ReadonlyArray<Session>, now: string) => {
  const paused = sessions.filter(isPausedForPerson).length
  if (paused >= mostPausedTurns) return `${count(paused, "turn")} wait for your approval or answer.`
  const working = sessions.filter((one) => hasWorked(one, now))
  const failures = sessions.flatMap(({ queue: { failure }, state: { stopped } }) =>
    failure === null || failure.seen || stopped || working.some((one) => turnStamp(one) > failure.at) ? [] : [failure]
  )
  for (const failure of failures) {
    const alike = failures.filter((other) => likeness(other) === likeness(failure))
    if (alike.length >= pauseAfter) return `${count(alike.length, "session")} failed in the same way. ${failure.detail}`
  }
  return null
}

/** With no `maxActive`, a whole backlog would start at once. */
export const slotsForImported = 4

const slotsFor = (one: Session) =>
  one.source !== null && isUnstarted(one) ? slotsForImported : Number.POSITIVE_INFINITY

export interface QueueFacts {
  readonly now: string
  readonly maxActive: number | null
  /** Sessions that have been given a slot, and whose records may not show it yet. */
  readonly starting: ReadonlySet<SessionId>
}

export interface QueuePlan {
  readonly start: ReadonlyArray<Session>
  /** Set while tasks are held back by a run of failures. */
  readonly pause: { readonly reason: string; readonly first: SessionId } | null
  /** When the plan could change with no record being written. */
  readonly changesAt: string | null
}

/** `sessions` are in the order of their places. Work that has begun goes ahead of tasks that have not. */
export const planQueue = (sessions: ReadonlyArray<Session>, { now, maxActive, starting }: QueueFacts): QueuePlan => {
  const taken = sessions.filter((one) => holdsSlot(one) || starting.has(one.id)).length
  const ready = sessions.filter((one) => wantsSlot(one, now) && !starting.has(one.id))
  const isNew = (one: Session) =>
    isUnstarted(one) && one.queue.failure === null && one.reviews === null && !wasHandedOver(one)
  const fresh = ready.filter(isNew)
  const reason = fresh.length === 0 ? null : pauseReason(sessions, now)
  const inLine = [...ready.filter((one) => !isNew(one)), ...(reason === null ? fresh : [])]
  const times = sessions.flatMap((one) => [
    ...(isWaiting(one) && one.queue.failure?.retryAt ? [one.queue.failure.retryAt] : []),
    ...(reason !== null && holdsSlot(one) ? [provenAt(one)] : [])
  ])
  return {
    start: inLine.filter((one, index) => taken + index < (maxActive ?? slotsFor(one))),
    pause: reason === null || fresh[0] === undefined ? null : { reason, first: fresh[0].id },
    changesAt: times.filter((time) => time > now).sort()[0] ?? null
  }
}
