/** The ways in which a driver's steps can fail. Each step's type is made of only the groups that apply to it. */

import type {
  AgentTooOld,
  CommandMissing,
  ConfigInvalid,
  DeliveryUnconfirmed,
  FenceTimeout,
  FileFailed,
  GitFailed,
  HooksWouldNotRun,
  LaunchFailed,
  LoginChanged,
  LoginUnusable,
  NoAgentSandbox,
  NoControlChannel,
  NotLoggedIn,
  OwnerDuplicated,
  OwnerReassigned,
  PaneFailed,
  ProcessUnproven,
  ProfileUnsupported,
  RecordCorrupt,
  RpcError,
  ServerMismatch,
  ServerRestarted,
  SocketLost,
  SpawnRefused,
  StoreFailed,
  ThreadLocked,
  ThreadMissing,
  ThreadUnloaded,
  TicketHeld,
  TicketLost,
  UnknownSession,
  WorktreeMissing,
  WouldRunUnconfined
} from "../domain/errors/index.ts"
import type { AgentKilled, AgentSilent } from "../domain/errors/server.ts"

/** Reading or writing spex's own state. */
export type StateError = UnknownSession | RecordCorrupt | StoreFailed | FileFailed

/** Finding or running the agent's program. */
export type ProgramError = CommandMissing | SpawnRefused | AgentKilled | ProfileUnsupported | ProcessUnproven

/** The agent could run, but not as a governed session. */
export type UnfitError =
  | AgentTooOld
  | NotLoggedIn
  | LoginChanged
  | LoginUnusable
  | HooksWouldNotRun
  | NoAgentSandbox
  | ConfigInvalid
  | WouldRunUnconfined

/** Starting a server that sessions share, or going on with one. */
export type ServerError = SocketLost | ServerMismatch | TicketHeld

/** Asking a running agent anything. */
export type AskError = StateError | RpcError | AgentSilent

/** Opening a saved conversation with the session's settings. */
export type LoadError =
  AskError | ProgramError | UnfitError | GitFailed | WorktreeMissing | ThreadMissing | ThreadLocked

/** Proving that a session is ready, and is its conversation's only owner. */
export type FenceError =
  AskError | ProcessUnproven | ServerRestarted | ThreadUnloaded | ThreadLocked | OwnerDuplicated | OwnerReassigned

export type PreflightError = AskError | ProgramError | UnfitError | ServerError | GitFailed

export type SendError = LoadError | ThreadUnloaded | DeliveryUnconfirmed

export type StartError = SendError | FenceError | FenceTimeout | TicketLost | LaunchFailed | PaneFailed

export type ReleaseError = AskError | ProcessUnproven | ThreadLocked | NoControlChannel

export type PrepareResumeError = LoadError | FenceError | ServerError

/** Reading or changing the agent's own configuration. */
export type SetupError = AskError | ProgramError | UnfitError | GitFailed

/** Reading what the agent has done. */
export type ObserveError = AskError | ProgramError | ThreadMissing | NoControlChannel
