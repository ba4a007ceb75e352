import type { Scope } from "effect"
import { Context, type Effect } from "effect"
import type { ProcessUnproven, StoreFailed, TicketHeld } from "../domain/errors/index.ts"

/**
 * The project's one supervising process. No gate or command depends on it, so a failure to start it is only logged.
 */
export class Supervisor extends Context.Tag("spex/Supervisor")<
  Supervisor,
  {
    /** Starts the supervisor unless it is running. */
    readonly ensure: Effect.Effect<void>
    /** Starts the supervisor if the last one was killed since the machine started, or is of a spex that is gone. */
    readonly revive: Effect.Effect<void>
    /** Like `revive`, and also starts one if the last supervisor left sessions that were waiting for a person to act. */
    readonly wake: Effect.Effect<void>
    /** Null unless the supervisor is running. */
    readonly pid: Effect.Effect<number | null>
    /** Whether `stop` or a reboot has ended it, and none has been started since. */
    readonly isHalted: Effect.Effect<boolean>
    /** Keeps the machine from going to sleep for being idle, until the scope ends. */
    readonly holdOffSleep: Effect.Effect<void, never, Scope.Scope>
    /** Ends the supervisor, and nothing that it has started. Says whether one ran. Only `ensure` starts another. */
    readonly stop: Effect.Effect<boolean, StoreFailed | TicketHeld | ProcessUnproven>

    /** Whether the calling process is the supervisor. It isn't once it has been stopped, or the project's state is gone. */
    readonly isSelf: Effect.Effect<boolean>
    /** The calling process gives up being the supervisor. */
    readonly retire: (leaves: { readonly sessionsWaiting: boolean }) => Effect.Effect<void, StoreFailed | TicketHeld>
  }
>() {}
