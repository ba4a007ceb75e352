import { Effect } from "effect"
import {
  FenceTimeout,
  OwnerDuplicated,
  OwnerReassigned,
  ServerRestarted,
  ThreadUnloaded
} from "../../domain/errors/index.ts"
import { AppServer, type Connection, type Generation, SessionStore } from "../../services/index.ts"

/** That this session, and no other, owns a thread that is loaded in one particular run of the server. */
export interface Fence {
  readonly generation: Generation
  readonly threadId: string
  readonly owner: string
  /** What the owner's record names until it is published: the same thread, unless a new one is replacing it. */
  readonly recorded: string | null
}

export const fenceKey = ({ generation: { receipt, socketIdentity }, threadId }: Fence) =>
  [receipt.boot, receipt.pid, receipt.start, socketIdentity, threadId].join(" ")

/** Owners come from the records of every harness, stopped or not, and from what is known of damaged ones. */
export const requireSoleOwner = ({ threadId, owner, recorded }: Omit<Fence, "generation">) =>
  Effect.gen(function* () {
    const { sessions, damaged } = yield* (yield* SessionStore).list
    const suspect = damaged.find(
      ({ id, identity, nativeIds }) => id === owner || identity?.nativeId === threadId || nativeIds.includes(threadId)
    )
    if (suspect !== undefined) return yield* suspect.error
    const owners = sessions.flatMap(({ id, nativeId }) =>
      nativeId === (id === owner ? recorded : threadId) ? [id] : []
    )
    if (owners.length > 1) return yield* new OwnerDuplicated({ threadId, owners })
    if (owners[0] !== owner) return yield* new OwnerReassigned({ threadId, owner: owners[0] ?? null })
  })

/** Proves each part of the fence afresh, so proving the result again shows that nothing has changed. */
export const proveFence = Effect.fn("proveFence")(function* (connection: Connection, claim: Fence) {
  const fence: Fence = { ...claim, generation: yield* (yield* AppServer).prove }
  if (fenceKey(fence) !== fenceKey(claim)) return yield* new ServerRestarted({ sessionId: claim.owner })
  if ((yield* connection.threadState(claim.threadId)) === "notLoaded") {
    return yield* new ThreadUnloaded({ threadId: claim.threadId })
  }
  yield* requireSoleOwner(claim)
  return fence
})

/** Only silence is waited out. Every refusal above returns at once. */
export const withinDeadline =
  (sessionId: string) =>
  <A, E extends { readonly _tag: string }, R>(proof: Effect.Effect<A, E, R>) =>
    proof.pipe(
      Effect.mapError((error) => (error._tag === "ServerSilent" ? new FenceTimeout({ sessionId }) : error)),
      Effect.timeoutFail({ duration: "30 seconds", onTimeout: () => new FenceTimeout({ sessionId }) })
    )
