import { Context, type Duration, type Effect, type Scope } from "effect"
import type { RecordCorrupt, StoreFailed, TicketHeld, TicketLost, UnknownSession } from "../domain/errors/index.ts"
import type { Identity } from "../domain/identity.ts"
import type { NativeId, SessionId } from "../domain/ids.ts"
import type { Session, TimelineEvent } from "../domain/session.ts"
import type { Change, Transition } from "../domain/transition.ts"

/** An exclusive claim on one session. It passes to another process only when every holder is proven dead. */
export interface Ticket {
  readonly sessionId: SessionId
  readonly holder: string
}

export type ReadError = UnknownSession | RecordCorrupt | StoreFailed

/** A session whose record can't be used, with what other files still say of it. */
export interface Damaged {
  readonly id: SessionId
  readonly error: RecordCorrupt
  /** False if the record may be sound: it can't be opened, or a later release wrote it. */
  readonly garbled: boolean
  /** Null unless the spare copy can be read. */
  readonly identity: Identity | null
  /** The agent ids that the index gives to the session, newest first. */
  readonly nativeIds: ReadonlyArray<string>
}

/** The events of a timeline that can be read, and what is wrong if that is not all of them. */
export interface Salvaged {
  readonly events: ReadonlyArray<TimelineEvent>
  readonly damage: RecordCorrupt | null
}

export interface Listing {
  /** Oldest first. */
  readonly sessions: ReadonlyArray<Session>
  readonly corrupt: ReadonlyArray<RecordCorrupt>
  /** The sessions that `corrupt` is about. */
  readonly damaged: ReadonlyArray<Damaged>
}

export interface Leftovers {
  /** Tickets and locks whose holders are all dead. */
  readonly locks: ReadonlyArray<string>
  /** Sessions with a pending mark and no live ticket. */
  readonly pending: ReadonlyArray<string>
  /** Worktrees in the store that no record names. */
  readonly worktrees: ReadonlyArray<string>
}

export class SessionStore extends Context.Tag("spex/SessionStore")<
  SessionStore,
  {
    readonly create: (change: Change) => Effect.Effect<void, StoreFailed>
    readonly read: (id: SessionId) => Effect.Effect<Session, ReadError>
    readonly ids: Effect.Effect<ReadonlyArray<string>, StoreFailed>
    readonly list: Effect.Effect<Listing, StoreFailed>
    /** Costs the same however many sessions there are. It is a look-up, never proof of ownership. */
    readonly findNative: (nativeId: NativeId) => Effect.Effect<Session | null, RecordCorrupt | StoreFailed>
    /** Commits the record and its events together, durably. Concurrent writers take turns. */
    readonly update: (id: SessionId, transition: Transition) => Effect.Effect<Change, ReadError>
    readonly timeline: (id: SessionId) => Effect.Effect<ReadonlyArray<TimelineEvent>, ReadError>
    readonly remove: (id: SessionId) => Effect.Effect<void, StoreFailed>
    /** Starts watching. The effect that it gives returns once anything was written since its last return. */
    readonly changes: Effect.Effect<Effect.Effect<void>, never, Scope.Scope>

    /** The spare copy of a session's identity. Null unless it can be read. */
    readonly identity: (id: SessionId) => Effect.Effect<Identity | null>
    /** Unlike `timeline`, it works when the timeline or the record is damaged. */
    readonly salvage: (id: SessionId) => Effect.Effect<Salvaged, UnknownSession | StoreFailed>
    /**
     * Stores a session in place of its damaged record, and says where the damaged file is kept. The caller holds the
     * ticket.
     */
    readonly replace: (session: Session) => Effect.Effect<string | null, UnknownSession | StoreFailed>
    /** Rewrites a damaged timeline as what can be read of it, and keeps the damaged file. */
    readonly mendTimeline: (id: SessionId) => Effect.Effect<void, UnknownSession | StoreFailed>

    readonly acquireTicket: (id: SessionId) => Effect.Effect<Ticket, TicketHeld | StoreFailed, Scope.Scope>
    /** Shares a parent's ticket, so that it outlives the parent. */
    readonly joinTicket: (parent: Ticket) => Effect.Effect<Ticket, TicketLost | StoreFailed, Scope.Scope>
    readonly ticketIsHeld: (id: SessionId) => Effect.Effect<boolean, StoreFailed>
    /** A project-wide lock, under the same rules as a ticket. */
    readonly lock: (
      name: string,
      patience: Duration.DurationInput
    ) => Effect.Effect<void, TicketHeld | StoreFailed, Scope.Scope>

    /** What killed commands have left. */
    readonly leftovers: Effect.Effect<Leftovers, StoreFailed>
    /** Drops the tickets and locks of holders that are proven dead. */
    readonly sweep: Effect.Effect<void, StoreFailed>
    /** Deletes all of this project's state. Says whether that was the last project. */
    readonly destroy: Effect.Effect<boolean, StoreFailed>

    /** Durably marks a resume as pending. No reader sees the mark. */
    readonly stage: (ticket: Ticket, fence: string) => Effect.Effect<void, ReadError | TicketLost>
    /** Clears this ticket's mark and applies the transition, in one write. */
    readonly publish: (ticket: Ticket, transition: Transition) => Effect.Effect<Change, ReadError | TicketLost>
    /** Clears this ticket's mark, if it is still there. */
    readonly restoreIfPending: (ticket: Ticket) => Effect.Effect<void, ReadError>
    /** Clears a mark that an earlier holder left, and says whether there was one. */
    readonly clearStalePending: (ticket: Ticket) => Effect.Effect<boolean, ReadError>
  }
>() {}
