import { Context, type Effect } from "effect"
import type { Archived } from "../domain/closing.ts"
import type { ArchiveCorrupt, FileFailed, StoreFailed } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import type { Activity } from "../domain/observation.ts"
import type { StoredEvent } from "../domain/record/timeline.ts"

export interface Transcript {
  readonly timeline: ReadonlyArray<StoredEvent>
  /** Null leaves what an earlier attempt to close the session saved. */
  readonly history: ReadonlyArray<Activity> | null
}

/** What closed sessions leave. Nothing that governs open sessions reads it, so an archive owns no thread or node. */
export class Archive extends Context.Tag("spex/Archive")<
  Archive,
  {
    /** Durable. After a kill, the session reads as it did before, or as given here. */
    readonly save: (archived: Archived, transcript: Transcript) => Effect.Effect<void, StoreFailed>
    readonly ids: Effect.Effect<ReadonlyArray<SessionId>, StoreFailed>
    /** Null if there is none. It costs the same however many there are. */
    readonly read: (id: SessionId) => Effect.Effect<Archived | null, ArchiveCorrupt>
    readonly timeline: (id: SessionId) => Effect.Effect<ReadonlyArray<StoredEvent>, ArchiveCorrupt>
    readonly history: (id: SessionId) => Effect.Effect<ReadonlyArray<Activity>, ArchiveCorrupt>
    /** The bytes of a session's archive and of the ignored files that were kept, and whether a build would make those again. */
    readonly size: (
      id: SessionId
    ) => Effect.Effect<{ readonly archive: number; readonly kept: number; readonly isAllOutput: boolean }, StoreFailed>
    /** Deletes a session's archive and its kept files. */
    readonly remove: (id: SessionId) => Effect.Effect<void, StoreFailed | FileFailed>
  }
>() {}
