/** What a session has landed, for an open or a closed one. */

import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import type { LandedChange } from "../../domain/record/landing-state.ts"
import type { Session } from "../../domain/record/session.ts"
import type { StoredEvent } from "../../domain/record/timeline.ts"
import { Archive, Diffs, SessionStore } from "../../services/index.ts"

/** For work that reached the base in any way but spex's own merge: the session's side of it. */
export const rangeOfWork = (session: Session, head: string) =>
  Effect.flatMap(Diffs, ({ startOfWork }) => Effect.map(startOfWork(session, head), (from) => ({ from, to: head })))

/** Enough to tell which other landings are in the same files. */
const mostPaths = 200

export const measured = ({ from, to }: Pick<LandedChange, "from" | "to">) =>
  Effect.flatMap(Diffs, ({ between }) => between(from, to)).pipe(
    Effect.map(({ files }): LandedChange => {
      const total = (side: "added" | "removed") => files.reduce((sum, file) => sum + (file[side] ?? 0), 0)
      const size = { files: files.length, added: total("added"), removed: total("removed") }
      return { from, to, size, paths: files.slice(0, mostPaths).map(({ path }) => path) }
    })
  )

/** A session's record and timeline, whether it is open or closed. */
export const storyOf = (id: SessionId) =>
  Effect.gen(function* () {
    const [store, archive] = yield* Effect.all([SessionStore, Archive])
    const open = Effect.all({ session: store.read(id), events: Effect.map(store.salvage(id), ({ events }) => events) })
    return yield* Effect.catchTag(open, "UnknownSession", (error) =>
      Effect.gen(function* () {
        const { session } = (yield* archive.read(id)) ?? (yield* error)
        return { session, events: yield* archive.timeline(id) }
      })
    )
  })

/** Oldest first. An earlier release kept no more of a landing than its commit, so only the last of those is worked out. */
export const landingsOf = (session: Session, events: ReadonlyArray<StoredEvent>) =>
  Effect.gen(function* () {
    const { landed } = session.landing
    // The same work is recorded again once the user has rebased it.
    const byHead = new Map(
      events.flatMap((one) =>
        one.type === "landed" && one.change ? [[one.head, { ...one.change, commit: one.commit }] as const] : []
      )
    )
    if (landed === null || byHead.has(landed.head)) return [...byHead.values()]
    const last = yield* Effect.flatMap(rangeOfWork(session, landed.head), measured).pipe(
      // The session's own commits may have been pruned since a squash.
      Effect.orElse(() => measured({ from: `${landed.commit}^`, to: landed.commit }))
    )
    return [...byHead.values(), { ...last, commit: landed.commit }]
  })
