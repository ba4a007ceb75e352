/** What a session is and owns. A second copy is kept beside its record, so that one bad file can't hide it. */
import { Schema } from "effect"
import { messageOf, promise } from "./outbox.ts"
import { newSession, Session } from "./session.ts"
import { standingShownAs, working } from "./standing.ts"
import type { StoredEvent } from "./timeline.ts"

/** These fields seldom change, so most writes only compare them with the spare copy. */
export const Identity = Schema.Struct({
  ...Session.omit("revision", "updatedAt", "state", "gates").fields,
  agent: Session.fields.agent.pick("nativeId", "process", "earlier"),
  queue: Session.fields.queue.pick("wasQueued", "place", "followed"),
  landing: Session.fields.landing.pick("landed", "pushed", "pullRequest")
})
export type Identity = typeof Identity.Type

/** Leaves out the rest of a record. */
export const identityOf: (session: Session) => Identity = Schema.validateSync(Identity)

/**
 * A launched session's first prompt has the session's own id. The timeline has every version of a prompt that was
 * edited in the queue.
 */
export const firstPromptIn = (id: string, events: ReadonlyArray<StoredEvent>) =>
  events.flatMap((event) => (event.type === "message" && event.id === id ? [messageOf(id, event)] : [])).at(-1) ?? null

/** The record that an identity and its timeline add up to. A reader then checks any running turn against the agent. */
export const rebuild = (identity: Identity, events: ReadonlyArray<StoredEvent>, at: string): Session => {
  // Work that could not land goes back in line, with the worker's own declaration.
  const last = events.filter((event) => event.type === "status").findLast(({ cause }) => cause !== "cannotLand")
  const standing = last ? standingShownAs(last, last.cause) : working
  const stopped = events.findLast(({ type }) => type === "stopped" || type === "resumed")?.type === "stopped"
  // A turn that waits for an approval is also asking, so a reader has to see whether the turn has ended.
  const provisional = standing.kind === "asking" && !stopped && identity.origin === "dispatched" ? standing : null
  const session = newSession({ ...identity, state: { standing, stopped, provisional, since: last?.at ?? at } }, at)
  const unsent = identity.agent.nativeId === null ? firstPromptIn(identity.id, events) : null
  return (unsent && promise(unsent)(session, at)?.session) ?? session
}
