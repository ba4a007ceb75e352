/** Reading what closed sessions left. */
import { Effect, Either } from "effect"
import { closedViewOf } from "../../domain/closing.ts"
import { UnknownSession } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { withText } from "../../domain/record/timeline.ts"
import { select } from "../../domain/selector.ts"
import { Archive, Project, SessionStore } from "../../services/index.ts"

/** A close that was killed leaves an archive beside the record. That session is still open. */
export const closedIds = Effect.gen(function* () {
  const archived = yield* (yield* Archive).ids
  const open = new Set(yield* (yield* SessionStore).ids)
  return archived.filter((id) => !open.has(id))
})

const readAll = Effect.gen(function* () {
  const { read } = yield* Archive
  const all = yield* Effect.forEach(yield* closedIds, (id) => Effect.either(read(id)))
  return {
    archived: all.flatMap((one) => Either.getOrNull(one) ?? []),
    corrupt: all.flatMap((one) => (Either.isLeft(one) ? [one.left] : []))
  }
})

/** In the order that they were closed. */
export const listClosed = Effect.map(Effect.all([readAll, Project]), ([{ archived, corrupt }, { root }]) => ({
  sessions: archived.sort((a, b) => (a.closedAt < b.closedAt ? -1 : 1)).map((one) => closedViewOf(root, one)),
  corrupt
}))

/**
 * Finds a closed session. An id, or a prefix as long as the one that `ls` prints, is found without reading any archive,
 * so a damaged one is found too.
 */
export const findClosedId = Effect.fn("findClosedId")(function* (selector: string) {
  const [id, rival] = selector.length < 6 ? [] : (yield* closedIds).filter((one) => one.startsWith(selector))
  if (id !== undefined && rival === undefined) return id
  const sessions = (yield* readAll).archived.map(({ session }) => session)
  return (yield* select(sessions, selector)).id
})

/** By id or any other selector. Fails with `UnknownSession` for one that is open, or was pruned. */
export const closedSession = Effect.fn("closedSession")(function* (selector: string) {
  const archived = yield* (yield* Archive).read(yield* findClosedId(selector))
  return archived === null ? yield* new UnknownSession({ selector }) : closedViewOf((yield* Project).root, archived)
})

/** A closed session's messages, statuses and notes. */
export const closedConversation = (id: SessionId) =>
  Effect.flatMap(Effect.all([Archive, findClosedId(id)]), ([archive, found]) =>
    Effect.map(archive.timeline(found), (events) => events.map(withText))
  )

/** All that a closed session's agent was told, said and did, oldest first. */
export const closedHistory = (id: SessionId) =>
  Effect.flatMap(Effect.all([Archive, findClosedId(id)]), ([archive, found]) => archive.history(found))
