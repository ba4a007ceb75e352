import type { Effect, Either, Scope } from "effect"
import type { RecordCorrupt, StoreFailed } from "../../domain/errors/index.ts"
import type { NativeId, SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import type { StoredEvent } from "../../domain/record/timeline.ts"
import type { Change } from "../../domain/record/transition.ts"
import type { Damaged, Salvaged } from "../../services/index.ts"
import type { LockTable } from "./locks.ts"

export interface Entry {
  readonly session: Session
  /** How much of the timeline is committed. Anything past it was left by a killed writer. */
  readonly timelineLength: number
  readonly pending: { readonly holder: string; readonly fence: string } | null
}

type Loaded = Either.Either<Entry, RecordCorrupt> | null

/** Where entries are kept. The rules above it are the same on disk and in memory. */
export interface Backing {
  readonly locks: LockTable
  readonly ids: Effect.Effect<ReadonlyArray<string>, StoreFailed>
  readonly load: (ids: ReadonlyArray<SessionId>) => Effect.Effect<ReadonlyArray<Loaded>, StoreFailed>
  readonly idOfNative: (nativeId: NativeId) => Effect.Effect<string | null, StoreFailed>
  /** All or nothing. */
  readonly commit: (
    previous: Entry | null,
    change: Change,
    pending: Entry["pending"]
  ) => Effect.Effect<void, StoreFailed>
  /** `committed` is null when the record can't say how much of the timeline counts. */
  readonly createAll: (changes: ReadonlyArray<Change>) => Effect.Effect<void, StoreFailed>
  readonly events: (id: SessionId, committed: number | null) => Effect.Effect<Salvaged>
  readonly identity: (id: SessionId) => Effect.Effect<Damaged["identity"]>
  readonly evidence: (id: SessionId) => Effect.Effect<Pick<Damaged, "garbled" | "nativeIds">, StoreFailed>
  /** Saves a file's bytes before mending replaces them, and says where. Null if there is no such file. */
  readonly keep: (id: SessionId, file: "record" | "timeline") => Effect.Effect<string | null, StoreFailed>
  /** Replaces a timeline, and gives the length for the commit that must follow. */
  readonly rewrite: (session: Session, events: ReadonlyArray<StoredEvent>) => Effect.Effect<number, StoreFailed>
  readonly worktrees: Effect.Effect<ReadonlyArray<string>, StoreFailed>
  readonly destroy: Effect.Effect<boolean, StoreFailed>
  readonly erase: (id: SessionId) => Effect.Effect<void, StoreFailed>
  readonly changes: Effect.Effect<Effect.Effect<void>, never, Scope.Scope>
}
