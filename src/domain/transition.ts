import type { Session, TimelineEvent } from "./session.ts"

export interface Change {
  readonly session: Session
  readonly events: ReadonlyArray<TimelineEvent>
}

/** A pure step from the stored record to the next one. Null writes nothing. */
export type Transition = (session: Session, at: string) => Change | null

/** Changes fields, and adds nothing to the timeline. */
export const amend =
  (fields: Partial<Session>): Transition =>
  (session) => ({ session: { ...session, ...fields }, events: [] })

export const note =
  (type: "stopped" | "resumed" | "notice", text: string | null = null): Transition =>
  (session, at) => ({ session, events: [{ type, at, text }] })

/** Several steps as one write. */
export const together =
  (...steps: ReadonlyArray<Transition>): Transition =>
  (session, at) =>
    steps.reduce<Change | null>((change, step) => {
      const next = step(change?.session ?? session, at)
      return next === null ? change : { session: next.session, events: [...(change?.events ?? []), ...next.events] }
    }, null)

export const when =
  (holds: (session: Session) => boolean, ...steps: ReadonlyArray<Transition>): Transition =>
  (session, at) =>
    holds(session) ? together(...steps)(session, at) : null

/** For a conclusion drawn from `seen`: it is dropped if anyone has written since. */
export const unlessChanged = (seen: Session, step: Transition) =>
  when((session) => session.revision === seen.revision, step)

/** Runs a transition as a store does. */
export const advance = (session: Session, transition: Transition, at: string): Change | null => {
  const change = transition(session, at)
  return change && { ...change, session: { ...change.session, revision: session.revision + 1, updatedAt: at } }
}
