/** The part of a driver that steers a session after its first prompt: messages, requests, resuming and attaching. */

import type { Scope } from "effect"
import type { AgentRequest } from "../domain/approval.ts"
import type {
  NoControlChannel,
  ProcessUnproven,
  SessionWorking,
  ThreadLocked,
  ThreadUnloaded
} from "../domain/errors/index.ts"
import type { NativeId, TurnId } from "../domain/ids.ts"
import type { Message } from "../domain/record/outbox.ts"
import type { Fields, Session } from "../domain/record/session.ts"
import type { TurnOutcome } from "../domain/turn-outcome.ts"
import type { AskError, FenceError, LoadError, PrepareResumeError, SendError } from "./driver-errors.ts"
import type { DriverServices, Step } from "./driver-step.ts"
import type { PendingRequest } from "./pending-request.ts"
import type { TurnState } from "./turn-state.ts"

/** Where the agent put a message. */
export interface Taken {
  readonly state: "started" | "steered"
  readonly turnId: TurnId | null
}

/** An open way to one session's agent. A step that changes anything is used only under the session's ticket. */
export interface Line {
  readonly inspect: (session: Session) => Step<TurnState, AskError>
  /** A request with no `decide` is answered by sending a message. */
  readonly requests: (session: Session) => Step<ReadonlyArray<PendingRequest<DriverServices> | AgentRequest>, AskError>
  /** Steers the running turn or starts one. Only `DeliveryUnconfirmed` leaves it open whether the agent got the message. */
  readonly send: (message: Message) => Step<Taken, SendError>
  /**
   * Looks for the outbox's messages in the saved conversation. Those that are `checked` and not `saved` are lost, and
   * may be sent again. Null while a turn runs.
   */
  readonly wasSaved: (
    session: Session
  ) => Step<{ readonly checked: ReadonlyArray<string>; readonly saved: ReadonlySet<string> } | null, AskError>
  /** Ends the turn, its sub-agents and their commands. False if none was running. */
  readonly interrupt: Step<boolean, AskError | ProcessUnproven | ThreadLocked>
}

/** The proof that a session is ready to go online. */
export interface Fence {
  /** Names what is proven. It is stored with the pending mark. */
  readonly key: string
  /** Proves every part afresh, and fails if any has changed since the fence was made. */
  readonly prove: Step<void, FenceError>
  /** How the turn that the record still shows has ended, if it has. */
  readonly ended: TurnOutcome | null
  /** What the record is to have as the session goes online. Null if it is online already, and nothing has changed. */
  readonly found: Pick<Fields, "launcher" | "agent"> | null
  /** For the user, once the session is online. */
  readonly notice: string | null
}

/** A command that takes over the caller's terminal. */
export interface Attachment {
  readonly argv: ReadonlyArray<string>
  readonly cwd?: string
  readonly env?: Readonly<Record<string, string>>
}

/** Control of a session that takes further messages. */
export interface Control {
  readonly open: (session: Session) => Step<Line, AskError | ThreadUnloaded, Scope.Scope>
  /** Whether the agent is still in a turn after this long. It is false as soon as the turn has ended. */
  readonly staysBusy: (session: Session, patienceMs: number) => Step<boolean, AskError>
  /**
   * Makes the session ready, and writes nothing to its record. What it starts for the session alone is ended with the
   * scope, unless the record names it by then. The agent keeps the conversation loaded until `lasting` ends too.
   */
  readonly prepareResume: (
    session: Session,
    resumeArg: (nativeId: NativeId) => ReadonlyArray<string>,
    lasting: Scope.Scope
  ) => Step<Fence, PrepareResumeError, Scope.Scope>
  /** The attachment is good for as long as the scope lasts. */
  readonly attach: (session: Session) => Step<Attachment, LoadError | SessionWorking | NoControlChannel, Scope.Scope>
}
