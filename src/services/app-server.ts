import { Context, type Effect, type Scope } from "effect"
import type {
  ProcessUnproven,
  ProfileUnsupported,
  RecordCorrupt,
  RpcError,
  ServerMismatch,
  SocketLost,
  SocketRefused,
  SpawnRefused,
  StoreFailed,
  TicketHeld
} from "../domain/errors/index.ts"
import type { Aliveness, Receipt } from "../domain/process.ts"
import type { Connection } from "../harnesses/codex/client/contract.ts"

/** One run of the server. An inode alone won't do: it can be the same after a restart. */
export interface Generation {
  readonly receipt: Receipt
  /** The resolved socket's path, which is short enough to connect to. */
  readonly socket: string
  /** The socket's device, inode and change time. */
  readonly socketIdentity: string
}

export interface ServerStatus {
  /** `dead` also covers a server that was never started. */
  readonly verdict: Aliveness
  readonly receipt: Receipt | null
  readonly log: string
}

type ReceiptError = StoreFailed | RecordCorrupt
export type ProveError = ReceiptError | SocketRefused | ProcessUnproven
type StartError = SpawnRefused | ProfileUnsupported
type StopError = ReceiptError | ProcessUnproven | TicketHeld
export type EnsureError = ProveError | StartError | SocketLost | ServerMismatch | TicketHeld

/** The project's one shared Codex app-server. */
export class AppServer extends Context.Tag("spex/AppServer")<
  AppServer,
  {
    readonly status: Effect.Effect<ServerStatus, ReceiptError>
    /** Proves that the receipt matches a live process, and names its socket. */
    readonly prove: Effect.Effect<Generation, ProveError>
    /** The one spawn path. It starts a server only if the last one is proven dead. */
    readonly ensure: (command: ReadonlyArray<string>) => Effect.Effect<Generation, EnsureError>
    readonly connect: Effect.Effect<Connection, RpcError, Scope.Scope>
    /** Says whether there was a server to stop. */
    readonly stop: Effect.Effect<boolean, StopError>
    /** Like `stop`, and `ensure` then waits until the scope ends. */
    readonly keepStopped: Effect.Effect<boolean, StopError, Scope.Scope>
    /** A private server that ends with the scope, for reading and writing configuration. */
    readonly temporary: (
      command: ReadonlyArray<string>,
      env?: Readonly<Record<string, string>>
    ) => Effect.Effect<Connection, StartError, Scope.Scope>
  }
>() {}
