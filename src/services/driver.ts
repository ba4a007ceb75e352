/**
 * How one agent is run. Programs own the record, the ticket, the outbox, the gates and the order of a resume; all
 * that differs between agents is behind this contract.
 */

import type { Effect, Scope, Stream } from "effect"
import type { NoControlChannel, ProcessUnproven, SpawnRefused, TicketHeld } from "../domain/errors/index.ts"
import type { Finding } from "../domain/finding.ts"
import type { SessionId } from "../domain/ids.ts"
import type { Receipt } from "../domain/process.ts"
import type { Launcher } from "../domain/record/launcher.ts"
import type { Message } from "../domain/record/outbox.ts"
import type { Liveness, Session } from "../domain/record/session.ts"
import type { ServerHealth } from "../domain/record/view.ts"
import type { Control } from "./driver-control.ts"
import type { AskError, LoadError, PreflightError, ReleaseError, StartError, StateError } from "./driver-errors.ts"
import type { DriverServices, Step } from "./driver-step.ts"
import type { Ticket } from "./locks.ts"
import type { ProcessProbe } from "./process-probe.ts"
import type { TurnState } from "./turn-state.ts"

/** What a driver can do. Programs and the drivers' test suite go by these, and infer nothing else. */
export interface Capabilities {
  /** A session takes further messages, and can be interrupted and resumed. */
  readonly messages: boolean
  /** The agent reads a message in the middle of its work. Otherwise the driver keeps it until the agent stops. */
  readonly steers: boolean
  /** A message, the first included, may have `images`. */
  readonly images: boolean
  /** A request waits until a person answers it through spex. Otherwise the agent denies it, or asks in its own terminal. */
  readonly approvals: boolean
  /** A command that a person approves can write outside the sandbox. */
  readonly leavesSandbox: boolean
  /** The driver tells the agent its duties. Otherwise the SessionStart hook does. */
  readonly givesContract: boolean
  /** The driver records which process runs a session. Otherwise each prompt's hook does. */
  readonly tracksProcess: boolean
}

export interface Inspection {
  /** A session that is left out stands as it is recorded. */
  readonly turns: ReadonlyMap<SessionId, TurnState>
  readonly server: ServerHealth
}

export interface ServerReport {
  readonly state: "running" | "unreachable" | "stopped" | "unproven"
  readonly running: boolean
  readonly pid: number | null
  readonly receipt: Receipt | null
  readonly log: string
}

/** A process that runs all of a project's sessions of one agent. */
export interface SharedServer {
  readonly status: Step<ServerReport, StateError>
  /** Says whether there was one to stop. No other starts until the scope ends. */
  readonly keepStopped: Step<boolean, StateError | ProcessUnproven | TicketHeld, Scope.Scope>
  /** Stops it unless it has a conversation loaded, which may be one that the user has opened there. */
  readonly stopIfUnused: Step<void, AskError | ProcessUnproven | TicketHeld>
  /** Ends the commands of these sessions that have outlived the server. */
  readonly endStrays: (sessions: ReadonlyArray<Session>) => Step<void, ProcessUnproven>
  /** What `doctor` says of it, given the sessions that need it. */
  readonly diagnose: (sessions: ReadonlyArray<Session>) => Step<ReadonlyArray<Finding>, AskError>
}

/** The part of a driver that deals with a session once it exists. An agent that the user started has only this. */
export interface SessionDriver {
  readonly capabilities: Capabilities
  readonly liveness: (session: Session) => Effect.Effect<Liveness, never, ProcessProbe>
  /**
   * Finds out how these sessions' turns stand. Rows that share this function get one call for all of their sessions.
   * With `thorough` it also looks for requests that are costly to find.
   */
  readonly inspect: (sessions: ReadonlyArray<Session>, thorough: boolean) => Step<Inspection>
  /** Ends whatever runs for the session. */
  readonly release: (session: Session) => Step<void, ReleaseError>
  /** Fails with the reason unless the driver has the capability `messages`. */
  readonly control: Effect.Effect<Control, NoControlChannel>
  readonly server: SharedServer | null
}

export interface Launch {
  readonly session: Session
  readonly ticket: Ticket
  readonly prompt: Message
}

export interface Driver extends SessionDriver {
  /**
   * For the supervisor: fires whenever the turn may have changed with no write to the record, and ends once nothing of
   * the session's is running. Null if the session's own process records every change but its own death.
   */
  readonly events: ((session: Session) => Step<Stream.Stream<void, AskError, DriverServices>>) | null
  /** Refuses a launch that couldn't work, before anything is made. Gives the launcher to pin. */
  readonly preflight: (launcher: Launcher) => Step<Launcher, PreflightError>
  /**
   * Starts the first turn, once. If a process that the driver ran for the start fails, the driver reports the outcome
   * and then fails. The agent works from `workingFolder(session)`, may write the whole worktree, and gets the
   * `sessionVariables`.
   */
  readonly start: (launch: Launch) => Step<void, StartError>
  /**
   * For a driver that can get ready while the record and the worktree are being made. Gives the step that is
   * then run in place of `start`, unless the launch has failed or been queued.
   */
  readonly standBy?: (ticket: Ticket) => Step<Step<void, StartError>, SpawnRefused, Scope.Scope>
  /** Runs a shell script in the sandbox that the session's agent would get, and calls no model. Null if it has none. */
  readonly runInSandbox:
    | ((session: Session, script: string) => Step<{ readonly exitCode: number; readonly output: string }, LoadError>)
    | null
  /** What `spex internal NAME SESSION ARGS…` runs. A driver starts these for work that needs a process of its own. */
  readonly internalCommands: Readonly<
    Record<string, (id: SessionId, args: ReadonlyArray<string>) => Step<void, StartError>>
  >
}
