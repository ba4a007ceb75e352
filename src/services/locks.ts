import type { Duration, Effect, Scope } from "effect"
import { Context } from "effect"
import type { TicketHeld, TicketLost } from "../domain/errors/fence.ts"
import type { StoreFailed } from "../domain/errors/storage.ts"
import type { SessionId } from "../domain/ids.ts"

/** An exclusive hold on one session. It passes to another process only when every holder is proven dead. */
export interface Ticket {
  readonly sessionId: SessionId
  readonly holder: string
}

/** Each session's ticket, and the project's other locks. */
export class Locks extends Context.Tag("spex/Locks")<
  Locks,
  {
    readonly acquireTicket: (id: SessionId) => Effect.Effect<Ticket, TicketHeld | StoreFailed, Scope.Scope>
    /** Shares a parent's ticket, so that it outlives the parent. */
    readonly joinTicket: (parent: Ticket) => Effect.Effect<Ticket, TicketLost | StoreFailed, Scope.Scope>
    readonly ticketIsHeld: (id: SessionId) => Effect.Effect<boolean, StoreFailed>
    /** The sessions whose tickets are held. A launch has its ticket before it has a record. */
    readonly heldTickets: Effect.Effect<ReadonlyArray<SessionId>, StoreFailed>
    /** A project-wide lock, under the same rules as a ticket. */
    readonly lock: (
      name: string,
      patience: Duration.DurationInput
    ) => Effect.Effect<void, TicketHeld | StoreFailed, Scope.Scope>
  }
>() {}
