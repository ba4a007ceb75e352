/** What has been imported. It outlasts the sessions and their archives, so nothing is made twice. */

import { Effect, Schema } from "effect"
import { SessionId } from "../../domain/ids.ts"
import { Archive, SessionStore } from "../../services/index.ts"
import { storedValue } from "../records/queue-files.ts"

/** `isMade` is false from just before the session's record is written until just after. */
const Entry = Schema.Struct({ key: Schema.String, id: SessionId, isMade: Schema.Boolean })

const stored = storedValue("imported.json", Schema.Array(Entry))

/** An item is known by its first line, so the text under it can be edited. */
export const keyOfTitle = (title: string) =>
  title
    .normalize()
    .toLowerCase()
    .replace(/[*_`~]|[.\s]+$/g, "")
    .replace(/\s+/g, " ")
    .trim()

/** By key, the session that each item or issue became. The caller holds the lock `claims`. */
export const importedBefore = Effect.gen(function* () {
  const entries = (yield* stored.read) ?? []
  const isUnsure = entries.some(({ isMade }) => !isMade)
  const known = new Set(isUnsure ? [...(yield* (yield* SessionStore).ids), ...(yield* (yield* Archive).ids)] : [])
  return new Map(entries.flatMap(({ key, id, isMade }) => (isMade || known.has(id) ? [[key, id] as const] : [])))
})

/** Runs what makes the `fresh` sessions, so that after a kill the next import makes only those that are missing. */
export const recordingImport = <E, R>(
  before: ReadonlyMap<string, SessionId>,
  fresh: ReadonlyArray<{ readonly key: string; readonly id: SessionId }>,
  make: Effect.Effect<void, E, R>
) => {
  const write = (isMade: boolean) =>
    stored.write([
      ...[...before].map(([key, id]) => ({ key, id, isMade: true })),
      ...fresh.map(({ key, id }) => ({ key, id, isMade }))
    ])
  return Effect.all([write(false), make, write(true)], { discard: true })
}
