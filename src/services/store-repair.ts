import type { Effect } from "effect"
import { Context } from "effect"
import type { UnknownSession } from "../domain/errors/input.ts"
import type { StoreFailed } from "../domain/errors/storage.ts"
import type { SessionId } from "../domain/ids.ts"
import type { Identity } from "../domain/record/identity.ts"
import type { Session } from "../domain/record/session.ts"

export interface Leftovers {
  /** Tickets and locks whose holders are all dead. */
  readonly locks: ReadonlyArray<string>
  /** Sessions with a pending mark and no live ticket. */
  readonly pending: ReadonlyArray<string>
  /** Worktrees in the store that no record names. */
  readonly worktrees: ReadonlyArray<string>
}

/** Mending the store after damage or a kill, and taking it away. */
export class StoreRepair extends Context.Tag("spex/StoreRepair")<
  StoreRepair,
  {
    /** The spare copy of a session's identity. Null unless it can be read. */
    readonly identity: (id: SessionId) => Effect.Effect<Identity | null>
    /**
     * Stores a session in place of its damaged record, and says where the damaged file is kept. The caller holds the
     * ticket.
     */
    readonly replace: (session: Session) => Effect.Effect<string | null, UnknownSession | StoreFailed>
    /** Rewrites a damaged timeline as what can be read of it, and keeps the damaged file. */
    readonly mendTimeline: (id: SessionId) => Effect.Effect<void, UnknownSession | StoreFailed>
    /** What killed commands have left. */
    readonly leftovers: Effect.Effect<Leftovers, StoreFailed>
    /** Drops the tickets and locks of holders that are proven dead. */
    readonly sweep: Effect.Effect<void, StoreFailed>
    /** Deletes all of this project's state. Says whether that was the last project. */
    readonly destroy: Effect.Effect<boolean, StoreFailed>
  }
>() {}
