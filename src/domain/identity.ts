/** What a session is and owns. A second copy is kept beside its record, so that one bad file can't hide it. */
import { Schema } from "effect"
import { messageOf, promise } from "./outbox.ts"
import { newSession, Session, type TimelineEvent } from "./session.ts"

/** These fields seldom change, so most writes only compare them with the spare copy. */
export const Identity = Session.pick(
  "id",
  "title",
  "launcher",
  "origin",
  "worktree",
  "cwd",
  "ports",
  "branch",
  "base",
  "baseCommit",
  "node",
  "nativeId",
  "process",
  "landed",
  "queuedLaunch",
  "stack",
  "pushed",
  "pullRequest",
  "createdAt"
)
export type Identity = typeof Identity.Type

/** Leaves out the rest of a record. */
export const identityOf: (session: Session) => Identity = Schema.validateSync(Identity)

/**
 * A launched session's first prompt has the session's own id. The timeline has every version of a prompt that was
 * edited in the queue.
 */
export const firstPromptIn = (id: string, events: ReadonlyArray<TimelineEvent>) =>
  events.flatMap((event) => (event.type === "message" && event.id === id ? [messageOf(id, event)] : [])).at(-1) ?? null

/** The record that an identity and its timeline add up to. A reader then checks any running turn against the agent. */
export const rebuild = (identity: Identity, events: ReadonlyArray<TimelineEvent>, at: string): Session => {
  const { status, proposal, note } = events.findLast((event) => event.type === "status") ?? newSession(identity, at)
  const stopped = events.findLast(({ type }) => type === "stopped" || type === "resumed")?.type === "stopped"
  // A turn that waits for an approval also reads `asking`, so a reader has to see whether the turn has ended.
  const provisional =
    status === "asking" && !stopped && identity.origin === "dispatched" ? { status, proposal, note } : null
  const session = newSession({ ...identity, status, proposal, note, stopped, provisional }, at)
  const unsent = identity.nativeId === null ? firstPromptIn(identity.id, events) : null
  return (unsent && promise(unsent)(session, at)?.session) ?? session
}
