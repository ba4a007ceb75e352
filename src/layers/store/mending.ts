/** The store's rules for damaged records and timelines. Nothing is replaced before its bytes are kept. */
import { Clock, Effect, Either } from "effect"
import { type StoreFailed, UnknownSession } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import { withFields } from "../../domain/record/session.ts"
import type { Backing, Entry } from "./backing.ts"

type Writing = <A, E>(id: SessionId, write: Effect.Effect<A, E>) => Effect.Effect<A, E | StoreFailed>

export const makeMending = (backing: Backing, writing: Writing) => {
  /** Null for a record that can't be read. */
  const entryOf = (id: SessionId) =>
    Effect.flatMap(backing.load([id]), ([loaded]) =>
      loaded ? Effect.succeed(Either.getOrNull(loaded)) : new UnknownSession({ selector: id })
    )

  const salvage = (id: SessionId) =>
    Effect.flatMap(entryOf(id), (entry) => backing.events(id, entry?.timelineLength ?? null))

  /** Commits `session` over what is readable of its timeline, with these notices at the end. */
  const recommit = (stored: Entry | null, session: Session, notices: ReadonlyArray<string>) =>
    Effect.gen(function* () {
      const { events, damage } = yield* backing.events(session.id, stored?.timelineLength ?? null)
      const kept = damage && (yield* backing.keep(session.id, "timeline"))
      const lost = `Part of this log was lost.${kept === null ? "" : ` The damaged file is kept at ${kept}.`}`
      const at = new Date(yield* Clock.currentTimeMillis).toISOString()
      const added = [...(damage ? [lost] : []), ...notices].map(
        (text) => ({ type: "notice", at, by: "spex", text }) as const
      )
      const timelineLength = yield* backing.rewrite(session, events)
      const pending = stored?.pending ?? null
      yield* backing.commit({ session, timelineLength, pending }, { session, events: added }, pending)
    })

  return {
    salvage,
    replace: (session: Session) =>
      writing(
        session.id,
        Effect.gen(function* () {
          const stored = yield* entryOf(session.id)
          const kept = yield* backing.keep(session.id, "record")
          yield* recommit(stored, session, [`This session's record was rebuilt. The damaged one is kept at ${kept}.`])
          return kept
        })
      ),
    mendTimeline: (id: SessionId) =>
      writing(
        id,
        Effect.gen(function* () {
          const [stored, { events, damage }] = [yield* entryOf(id), yield* salvage(id)]
          if (stored === null || damage === null) return
          // The timeline holds the only copy of a queued message's text.
          const readable = new Set(events.flatMap((event) => (event.type === "message" ? [event.id] : [])))
          const outbox = stored.session.agent.outbox.filter(({ id, state }) => state !== "queued" || readable.has(id))
          const dropped = outbox.length < stored.session.agent.outbox.length
          const session = withFields(stored.session, { agent: { outbox }, revision: stored.session.revision + 1 })
          yield* recommit(
            stored,
            session,
            dropped ? ["A message was lost before the agent got it. Send it again."] : []
          )
        })
      )
  }
}
