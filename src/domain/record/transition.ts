import { phaseOf, shownAs } from "./phase.ts"
import { askCauseOf } from "./phase-text.ts"
import type { Fields, Session } from "./session.ts"
import { withFields } from "./session.ts"
import type { Actor } from "./standing.ts"
import type { StoredEvent } from "./timeline.ts"

export interface Change {
  readonly session: Session
  readonly events: ReadonlyArray<StoredEvent>
}

/** A pure step from the stored record to the next one. Null writes nothing. */
export type Transition = (session: Session, at: string) => Change | null

/**
 * What the domain's named transitions are made of, and no program uses. If the fields change the session's phase or
 * status, it notes the time and adds the event.
 */
export const amend =
  (fields: Fields): Transition =>
  (before, at) => {
    const after = withFields(before, fields)
    const [from, to] = [phaseOf(before), phaseOf(after)]
    const [was, is] = [shownAs(before, from), shownAs(after, to)]
    const cause = askCauseOf(to)
    const session =
      from.name === to.name && askCauseOf(from) === cause ? after : withFields(after, { state: { since: at } })
    if (was.status === is.status && was.proposal === is.proposal && was.note === is.note) {
      const isNews = from.name !== to.name && is.status === "awaiting"
      return { session, events: isNews ? [{ type: "phase", at, by: "spex", name: to.name }] : [] }
    }
    const by = is.status === "awaiting" || cause === "question" ? "worker" : "spex"
    return { session, events: [{ type: "status", at, by, ...is, cause }] }
  }

/** Like `amend`, for fields that depend on the record. */
export const amendWith =
  (fieldsFor: (session: Session, at: string) => Fields | null): Transition =>
  (session, at) => {
    const fields = fieldsFor(session, at)
    return fields && amend(fields)(session, at)
  }

type Untimed<Event> = Event extends unknown ? Omit<Event, "at"> : never

/** Adds an event to the timeline. */
export const logged =
  (event: Untimed<StoredEvent>): Transition =>
  (session, at) => ({ session, events: [{ ...event, at }] })

export const remark = (text: string, by: Actor = "spex") => logged({ type: "notice", by, text })

/** Several steps as one write. */
export const together =
  (...steps: ReadonlyArray<Transition>): Transition =>
  (session, at) =>
    steps.reduce<Change | null>((change, step) => {
      const next = step(change?.session ?? session, at)
      return next === null ? change : { session: next.session, events: [...(change?.events ?? []), ...next.events] }
    }, null)

export const when =
  (holds: (session: Session, at: string) => boolean, ...steps: ReadonlyArray<Transition>): Transition =>
  (session, at) =>
    holds(session, at) ? together(...steps)(session, at) : null

/** For a conclusion drawn from `seen`: it is dropped if anyone has written since. */
export const unlessChanged = (seen: Session, step: Transition) =>
  when((session) => session.revision === seen.revision, step)

/** Runs a transition as a store does. */
export const advance = (session: Session, transition: Transition, at: string): Change | null => {
  const change = transition(session, at)
  return change && { ...change, session: { ...change.session, revision: session.revision + 1, updatedAt: at } }
}
