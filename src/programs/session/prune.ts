import { Clock, Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { Archive, logFailureAs, SavedWork } from "../../services/index.ts"
import { closedIds, findClosedId } from "../observe/closed.ts"

/** Nothing is deleted unless `sessions`, `olderThanDays` or `all` is given. */
export interface PruneOptions {
  /** Selectors of closed sessions. */
  readonly sessions?: ReadonlyArray<string> | undefined
  readonly olderThanDays?: number | undefined
  readonly all?: boolean | undefined
  /** Also delete the sessions that hold saved work, with that work. */
  readonly force?: boolean | undefined
}

/** The disk that one closed session uses. Title and time are null if its archive is damaged. */
export interface ClosedUse {
  readonly id: SessionId
  readonly title: string | null
  readonly closedAt: string | null
  readonly bytes: { readonly archive: number; readonly kept: number; readonly rescued: number }
  /** The refs with its unlanded work that are still there. */
  readonly refs: ReadonlyArray<string>
  /** The session has saved refs or kept ignored files, of which there is no other copy. What a build made of landed work is neither. */
  readonly holdsWork: boolean
}

export interface Pruned {
  readonly deleted: ReadonlyArray<ClosedUse>
  /** Chosen, but left because they hold work. */
  readonly spared: ReadonlyArray<ClosedUse>
  /** Every closed session that is left. */
  readonly remaining: ReadonlyArray<ClosedUse>
}

const diskUse = Effect.gen(function* () {
  const [archive, savedWork] = yield* Effect.all([Archive, SavedWork])
  const saved = new Set(yield* savedWork.savedRefs)
  const uses = yield* Effect.forEach(yield* closedIds, (id) =>
    Effect.gen(function* () {
      const archived = yield* archive.read(id).pipe(logFailureAs("Reading an archive", null))
      const refs = (archived?.rescued ?? []).map(({ ref }) => ref).filter((ref) => saved.has(ref))
      const { isAllOutput, ...size } = yield* archive.size(id)
      const keepsWork = size.kept > 0 && !(isAllOutput && archived?.landed)
      const bytes = { ...size, rescued: refs.length === 0 ? 0 : yield* savedWork.savedBytes(refs) }
      const [title, closedAt] = [archived?.session.title ?? null, archived?.closedAt ?? null]
      return { id, title, closedAt, bytes, refs, holdsWork: refs.length > 0 || keepsWork } satisfies ClosedUse
    })
  )
  return uses.sort((a, b) => ((a.closedAt ?? "") < (b.closedAt ?? "") ? -1 : 1))
})

/** Says what closed sessions use, and deletes the chosen ones. */
export const prune = Effect.fn("prune")(function* (options: PruneOptions = {}) {
  const { sessions = [], olderThanDays, all = false, force = false } = options
  if ([sessions.length > 0, olderThanDays !== undefined, all].filter(Boolean).length > 1) {
    return yield* new BadUsage({ detail: "Name sessions, or give --older-than, or give --all" })
  }
  const [archive, savedWork] = yield* Effect.all([Archive, SavedWork])
  const named = new Set(yield* Effect.forEach(sessions, findClosedId))
  const cutOff = (yield* Clock.currentTimeMillis) - (olderThanDays ?? Number.POSITIVE_INFINITY) * 86_400_000
  const uses = yield* diskUse
  const chosen = uses.filter(({ id, closedAt }) => all || named.has(id) || Date.parse(closedAt ?? "") <= cutOff)
  const deleted = new Set(chosen.filter(({ holdsWork }) => force || !holdsWork))
  for (const { id, refs } of deleted) {
    // The archive goes last, as it is what leads to the refs.
    if (refs.length > 0) yield* savedWork.dropSaved(refs)
    yield* archive.remove(id)
  }
  return {
    deleted: [...deleted],
    spared: chosen.filter((one) => !deleted.has(one)),
    remaining: uses.filter((one) => !deleted.has(one))
  } satisfies Pruned
})
