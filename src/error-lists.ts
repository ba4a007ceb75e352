/**
 * The errors that each of the library's programs can fail with. The compiler checks that every list is exact, so a
 * change to what a program can raise shows here.
 */

import type { Effect, Stream } from "effect"
import type * as Programs from "./programs/index.ts"
import type * as Step from "./services/driver-errors.ts"
import type * as Services from "./services/index.ts"

type Tags<Failure> = Failure extends { readonly _tag: infer Tag } ? Tag : never

export interface ErrorLists {
  giveVerdict: "BadUsage" | "FileFailed" | "TextRejected"
  approve:
    | Tags<Step.SendError>
    | "BadUsage"
    | "NoApprovalPending"
    | "NoControlChannel"
    | "SessionQueued"
    | "SessionStopped"
    | "TextRejected"
    | "TicketHeld"
  checkBase:
    | "FileFailed"
    | "StoreFailed"
    | "BadUsage"
    | "BaseCheckFailed"
    | "CheckoutBusy"
    | "ConfigInvalid"
    | "GitFailed"
    | "NoCheckSandbox"
    | "SpawnRefused"
    | "TicketHeld"
    | "UnknownBase"
    | "UnsupportedRepository"
  children: "RecordCorrupt" | "StoreFailed" | "UnknownSession"
  close:
    | Tags<Step.ReleaseError>
    | "CheckoutBusy"
    | "GitFailed"
    | "SpawnRefused"
    | "TicketHeld"
    | "UnknownLauncher"
    | "UnlandedWork"
    | "WorktreeForeign"
  closedConversation: "AmbiguousSession" | "ArchiveCorrupt" | "StoreFailed" | "UnknownSession"
  closedHistory: "AmbiguousSession" | "ArchiveCorrupt" | "StoreFailed" | "UnknownSession"
  closedSession: "AmbiguousSession" | "ArchiveCorrupt" | "StoreFailed" | "UnknownSession"
  conversation: "StoreFailed" | "UnknownSession"
  declare: "FileFailed" | "NotInSession" | "TextRejected"
  deliver:
    | Tags<Step.PrepareResumeError>
    | "BadUsage"
    | "BranchPrefixTaken"
    | "CalledOff"
    | "DeliveryUnconfirmed"
    | "FenceTimeout"
    | "ImageRejected"
    | "NoCheckSandbox"
    | "NoControlChannel"
    | "OptionUnsupported"
    | "SessionQueued"
    | "SessionStopped"
    | "SetupFailed"
    | "StalePending"
    | "TextRejected"
    | "TicketLost"
    | "WorktreeForeign"
  deny:
    | Tags<Step.SendError>
    | "BadUsage"
    | "NoApprovalPending"
    | "NoControlChannel"
    | "SessionQueued"
    | "SessionStopped"
    | "TicketHeld"
  findSession: "AmbiguousSession" | "RecordCorrupt" | "StoreFailed" | "UnknownSession"
  follow: Tags<Step.ObserveError>
  history: Tags<Step.ObserveError>
  init: Tags<Step.SetupError> | "BadUsage"
  interrupt: Tags<Step.ReleaseError> | "SessionQueued" | "SessionStopped" | "ThreadUnloaded" | "TicketHeld"
  landingOf: Tags<Step.StateError> | "GitFailed"
  launch:
    | Tags<Step.StartError | Step.ServerError>
    | "AmbiguousSession"
    | "ArchiveCorrupt"
    | "BadUsage"
    | "BranchPrefixTaken"
    | "BranchRefused"
    | "CalledOff"
    | "ImageRejected"
    | "NoCheckSandbox"
    | "NoRemote"
    | "NodeClaimed"
    | "NotInitialised"
    | "OptionUnsupported"
    | "SetupFailed"
    | "SpecsInvalid"
    | "TextRejected"
    | "UnknownBase"
    | "UnknownLauncher"
    | "UnknownNode"
    | "UnsupportedRepository"
    | "WorktreeForeign"
  lintSpecs: "FileFailed" | "GitFailed"
  listClosed: "StoreFailed"
  listSessions: "StoreFailed"
  listSpecs: "FileFailed" | "StoreFailed"
  merge:
    | Tags<Step.ReleaseError>
    | "BadUsage"
    | "BaseIsRemote"
    | "BaseMoved"
    | "BranchDiverged"
    | "CalledOff"
    | "CheckoutBusy"
    | "ConfigInvalid"
    | "GitFailed"
    | "HeadMoved"
    | "InheritedCommits"
    | "MergeCheckFailed"
    | "MergeConflict"
    | "MessageRejected"
    | "NoCheckSandbox"
    | "NoMergeTarget"
    | "NothingToMerge"
    | "SessionQueued"
    | "SessionWorking"
    | "SpawnRefused"
    | "TextRejected"
    | "TicketHeld"
    | "UncommittedWork"
    | "UnknownLauncher"
    | "UnlandedWork"
    | "WorktreeForeign"
  openPullRequest:
    | Tags<Step.StateError>
    | "BadUsage"
    | "BaseIsRemote"
    | "BranchDiverged"
    | "CheckoutBusy"
    | "CommandMissing"
    | "ConfigInvalid"
    | "ForgeFailed"
    | "ForgeLoginNeeded"
    | "GitFailed"
    | "HeadMoved"
    | "InheritedCommits"
    | "MergeConflict"
    | "MessageRejected"
    | "NoCheckSandbox"
    | "NoMergeTarget"
    | "NoRemote"
    | "NothingToMerge"
    | "PushRefused"
    | "RemoteDiverged"
    | "RemoteFailed"
    | "SessionQueued"
    | "SessionWorking"
    | "TicketHeld"
    | "UncommittedWork"
  policyOfSession: "FileFailed"
  prune: "AmbiguousSession" | "BadUsage" | "FileFailed" | "GitFailed" | "StoreFailed" | "UnknownSession"
  pulse: Tags<Step.ObserveError>
  readPullRequest:
    | Tags<Step.StateError>
    | "CommandMissing"
    | "ConfigInvalid"
    | "ForgeFailed"
    | "ForgeLoginNeeded"
    | "GitFailed"
  readSpec: "FileFailed" | "SpecsInvalid" | "UnknownNode"
  report: "StoreFailed"
  requestsOf: Tags<Step.AskError> | "NoControlChannel" | "ThreadUnloaded"
  restartServer: Tags<Step.StateError> | "BadUsage" | "ProcessUnproven" | "TicketHeld" | "TurnsRunning"
  resume:
    | Tags<Step.PrepareResumeError>
    | "BranchPrefixTaken"
    | "CalledOff"
    | "FenceTimeout"
    | "NoCheckSandbox"
    | "NoControlChannel"
    | "SessionStopped"
    | "SetupFailed"
    | "StalePending"
    | "TicketLost"
    | "WorktreeForeign"
  resumeAll: "RecordCorrupt" | "StoreFailed" | "TicketHeld"
  retry: Tags<Step.StateError> | "NoControlChannel" | "NothingToRetry" | "SessionStopped"
  retryAll: Tags<Step.StateError>
  review: Tags<Step.StateError> | "GitFailed" | "NoMergeTarget"
  sendBackFeedback:
    | Tags<Step.PrepareResumeError>
    | "BadUsage"
    | "BranchPrefixTaken"
    | "CalledOff"
    | "DeliveryUnconfirmed"
    | "FenceTimeout"
    | "ForgeFailed"
    | "ForgeLoginNeeded"
    | "ImageRejected"
    | "NoCheckSandbox"
    | "NoControlChannel"
    | "NoPullRequest"
    | "OptionUnsupported"
    | "SessionQueued"
    | "SessionStopped"
    | "SetupFailed"
    | "StalePending"
    | "TextRejected"
    | "TicketLost"
    | "WorktreeForeign"
  serverStatus: Tags<Step.StateError> | "BadUsage"
  showSession: "RecordCorrupt" | "StoreFailed" | "UnknownSession"
  specOwners: "FileFailed"
  stop: Tags<Step.ReleaseError> | "TicketHeld"
  stopServer: Tags<Step.StateError> | "BadUsage" | "ProcessUnproven" | "TicketHeld"
  uninstall:
    | Tags<Step.SetupError | Step.ReleaseError>
    | "CheckoutBusy"
    | "SessionsRemain"
    | "TicketHeld"
    | "UnknownLauncher"
    | "UnlandedWork"
    | "WorktreeForeign"
  versionOf: "CommandMissing" | "SpawnRefused"
  waitFor: Tags<Step.AskError> | "WaitTimeout"
  watchSessions: "StoreFailed"
  workingFolder: "FileFailed"
}

type Result<Export> = Export extends (...args: never) => infer Returned ? Returned : Export

type Raised<Program> =
  Program extends Effect.Effect<unknown, infer Failure, unknown>
    ? Tags<Failure>
    : Program extends Stream.Stream<unknown, infer Failure, unknown>
      ? Tags<Failure>
      : never

type Exports = typeof Programs & typeof Services

type Inferred = {
  [Name in keyof Exports as Name extends Capitalize<Name>
    ? never
    : [Raised<Result<Exports[Name]>>] extends [never]
      ? never
      : Name]: Raised<Result<Exports[Name]>>
}

type Listed<Name> = Name extends keyof ErrorLists ? ErrorLists[Name] : never

type Difference<Name extends keyof Inferred> =
  | `${Name} can raise ${Exclude<Inferred[Name], Listed<Name>> & string}`
  | `${Name} never raises ${Exclude<Listed<Name>, Inferred[Name]> & string}`

type Empty<Differences extends never> = Differences

/** This type doesn't compile while a list is wrong, and the compiler's message then names the program and the tag. */
export type ListsAreExact = Empty<{ [Name in keyof Inferred]: Difference<Name> }[keyof Inferred]>
