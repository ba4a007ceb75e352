import { Effect } from "effect"
import { OwnerDuplicated, OwnerReassigned } from "../../domain/errors/index.ts"
import type { NativeId, SessionId } from "../../domain/ids.ts"
import { SessionStore } from "../../services/index.ts"

export interface Ownership {
  readonly threadId: NativeId
  readonly owner: SessionId
  /**
   * The id that the owner's record has until the resume is published. It differs from `threadId` only when a new
   * conversation replaces the old.
   */
  readonly recorded: NativeId | null
}

/** Owners come from the records of every harness, stopped or not, and from what is known of damaged ones. */
export const requireSoleOwner = ({ threadId, owner, recorded }: Ownership) =>
  Effect.gen(function* () {
    const { sessions, damaged } = yield* (yield* SessionStore).list
    const suspect = damaged.find(
      ({ id, identity, nativeIds }) =>
        id === owner || identity?.agent.nativeId === threadId || nativeIds.includes(threadId)
    )
    if (suspect !== undefined) return yield* suspect.error
    const owners = sessions.flatMap(({ id, agent: { nativeId } }) =>
      nativeId === (id === owner ? recorded : threadId) ? [id] : []
    )
    if (owners.length > 1) return yield* new OwnerDuplicated({ threadId, owners })
    if (owners[0] !== owner) return yield* new OwnerReassigned({ threadId, owner: owners[0] ?? null })
  })
