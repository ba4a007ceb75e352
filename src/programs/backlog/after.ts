/** What imported items come after, and the order that this gives them. */
import { Effect, Either } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import { select } from "../../domain/selector.ts"
import { sessionsToAwait } from "../session/starting/instructions.ts"
import { keyOfTitle } from "./imported.ts"
import type { Wanted } from "./sources.ts"

export type Task = Wanted & { readonly id: SessionId }

/** Gives the step that finds what one `after` names: items by their titles, or else sessions. Commas may part several. */
export const makeResolver = (
  items: ReadonlyArray<Wanted>,
  fresh: ReadonlyArray<Task>,
  before: ReadonlyMap<string, SessionId>
) => {
  const [byKey, idsByKey] = [
    new Map(items.map((one) => [one.key, one])),
    new Map(fresh.map(({ key, id }) => [key, id]))
  ]
  const titles = items.map(({ key, title }) => ({ id: `\0${key}`, title }))
  const itemNamed = (name: string, own: Wanted) =>
    byKey.has(keyOfTitle(name))
      ? Either.right(byKey.get(keyOfTitle(name)))
      : Either.map(
          select(
            titles.filter(({ id }) => id !== `\0${own.key}`),
            name
          ),
          ({ id }) => byKey.get(id.slice(1))
        )

  const one = (name: string, own: Wanted) =>
    Effect.gen(function* () {
      const found = itemNamed(name, own)
      if (Either.isLeft(found) && found.left._tag === "AmbiguousSession")
        return yield* new BadUsage({ detail: `it comes after "${name}", which fits several items` })
      const item = Either.getOrUndefined(found)
      const [id, earlier] = item ? [idsByKey.get(item.key), before.get(item.key)] : []
      if (id !== undefined || item?.isDone) return { after: id ? [id] : [], followed: earlier ? [earlier] : [] }
      // The session of an earlier import may have been pruned since.
      return yield* Effect.catchTag(sessionsToAwait([earlier ?? name]), "UnknownSession", () =>
        earlier
          ? Effect.succeed({ after: [], followed: [] })
          : new BadUsage({ detail: `it comes after "${name}", which is no item and no session` })
      )
    })
  return (name: string, own: Wanted) =>
    Effect.forEach(byKey.has(keyOfTitle(name)) ? [name] : name.split(/[,;]/), (part) =>
      one(part.trim().replace(/^["'`]|["'`]$/g, ""), own)
    )
}

/** Each after all those that it waits for. Left is one that is in a cycle. */
export const forerunnersFirst = (records: ReadonlyArray<Session>) => {
  const [left, sorted] = [new Map(records.map((one) => [one.id, one])), [] as Array<Session>]
  while (left.size > 0) {
    const { size } = left
    for (const [id, one] of left)
      if (!one.instructions.after.some((other) => left.has(other)) && left.delete(id)) sorted.push(one)
    if (left.size < size) continue
    const path = new Set([...left.keys()].slice(0, 1))
    const next = (id: SessionId) => left.get(id)?.instructions.after.find((other) => left.has(other)) ?? id
    for (const id of path) {
      if (path.has(next(id))) return Either.left(next(id))
      path.add(next(id))
    }
  }
  return Either.right(sorted)
}
