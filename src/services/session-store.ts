import { Context, type Effect, type Scope } from "effect"
import type { RecordCorrupt, StoreFailed, TicketLost, UnknownSession } from "../domain/errors/index.ts"
import type { NativeId, SessionId } from "../domain/ids.ts"
import type { Identity } from "../domain/record/identity.ts"
import type { Session } from "../domain/record/session.ts"
import type { StoredEvent } from "../domain/record/timeline.ts"
import type { Change, Transition } from "../domain/record/transition.ts"
import type { Ticket } from "./locks.ts"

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
  readonly events: ReadonlyArray<StoredEvent>
  readonly damage: RecordCorrupt | null
}

export interface Listing {
  /** In the order of their places, which is oldest first unless a task was moved. */
  readonly sessions: ReadonlyArray<Session>
  readonly corrupt: ReadonlyArray<RecordCorrupt>
  /** The sessions that `corrupt` is about. */
  readonly damaged: ReadonlyArray<Damaged>
}

export class SessionStore extends Context.Tag("spex/SessionStore")<
  SessionStore,
  {
    readonly create: (change: Change) => Effect.Effect<void, StoreFailed>
    /** For queued tasks that nobody knows of yet. The records appear in this order, and share their waits for the disk. */
    readonly createAll: (changes: ReadonlyArray<Change>) => Effect.Effect<void, StoreFailed>
    readonly read: (id: SessionId) => Effect.Effect<Session, ReadError>
    readonly ids: Effect.Effect<ReadonlyArray<string>, StoreFailed>
    readonly list: Effect.Effect<Listing, StoreFailed>
    /** Costs the same however many sessions there are. It is a look-up, never proof of ownership. */
    readonly findNative: (nativeId: NativeId) => Effect.Effect<Session | null, RecordCorrupt | StoreFailed>
    /** Commits the record and its events together, durably. Concurrent writers take turns. */
    readonly update: (id: SessionId, transition: Transition) => Effect.Effect<Change, ReadError>
    readonly timeline: (id: SessionId) => Effect.Effect<ReadonlyArray<StoredEvent>, ReadError>
    readonly remove: (id: SessionId) => Effect.Effect<void, StoreFailed>
    /** Starts watching. The effect that it gives returns once anything was written since its last return. */
    readonly changes: Effect.Effect<Effect.Effect<void>, never, Scope.Scope>

    /** Unlike `timeline`, it works when the timeline or the record is damaged. */
    readonly salvage: (id: SessionId) => Effect.Effect<Salvaged, UnknownSession | StoreFailed>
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
