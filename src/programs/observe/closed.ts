/** Reading what closed sessions left. */
import { Effect, Either } from "effect"
import type { Archived } from "../../domain/closing.ts"
import { closedViewOf } from "../../domain/closing.ts"
import { UnknownSession } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { logOf } from "../../domain/record/timeline.ts"
import { select } from "../../domain/selector.ts"
import { Archive, Project, SessionStore } from "../../services/index.ts"
import { landingStatesOf } from "../records/views.ts"

/** A close that was killed leaves an archive beside the record. That session is still open. */
export const closedIds = Effect.gen(function* () {
  const archived = yield* (yield* Archive).ids
  const open = new Set(yield* (yield* SessionStore).ids)
  return archived.filter((id) => !open.has(id))
})

export const closedViews = (archived: ReadonlyArray<Archived>) =>
  Effect.zipWith(Project, landingStatesOf(archived.map(({ session }) => session)), ({ root }, stateOf) =>
    archived.map((one) => closedViewOf(root, one, stateOf(one.session).revertedBy))
  )

export const readArchives = Effect.gen(function* () {
  const { read } = yield* Archive
  const all = yield* Effect.forEach(yield* closedIds, (id) => Effect.either(read(id)))
  return {
    archived: all.flatMap((one) => Either.getOrNull(one) ?? []),
    corrupt: all.flatMap((one) => (Either.isLeft(one) ? [one.left] : []))
  }
})

/** In the order that they were closed. */
export const listClosed = Effect.gen(function* () {
  const { archived, corrupt } = yield* readArchives
  return { sessions: yield* closedViews(archived.sort((a, b) => (a.closedAt < b.closedAt ? -1 : 1))), corrupt }
})

/**
 * Finds a closed session. An id, or a prefix as long as the one that `ls` prints, is found without reading any archive,
 * so a damaged one is found too.
 */
export const findClosedId = Effect.fn("findClosedId")(function* (selector: string) {
  const [id, rival] = selector.length < 6 ? [] : (yield* closedIds).filter((one) => one.startsWith(selector))
  if (id !== undefined && rival === undefined) return id
  const sessions = (yield* readArchives).archived.map(({ session }) => session)
  return (yield* select(sessions, selector)).id
})

/** By id or any other selector. Fails with `UnknownSession` for one that is open, or was pruned. */
export const closedSession = Effect.fn("closedSession")(function* (selector: string) {
  const archived = yield* (yield* Archive).read(yield* findClosedId(selector))
  return (yield* closedViews(archived === null ? [] : [archived]))[0] ?? (yield* new UnknownSession({ selector }))
})

/** A closed session's messages, statuses and notes. */
export const closedConversation = (id: SessionId) =>
  Effect.flatMap(Effect.all([Archive, findClosedId(id)]), ([archive, found]) =>
    Effect.zipWith(
      archive.timeline(found),
      Effect.orElseSucceed(archive.read(found), () => null),
      (events, archived) => logOf(events, archived?.session.agent)
    )
  )

/** All that a closed session's agent was told, said and did, oldest first. */
export const closedHistory = (id: SessionId) =>
  Effect.flatMap(Effect.all([Archive, findClosedId(id)]), ([archive, found]) => archive.history(found))
