/**
 * How the supervisor tries again: `soon` and for as long as it takes, `withBackoff` for a fault of the surroundings, and
 * `afterResume` for an agent that was lost, as the user's `retry` allows.
 */
export type Retried = "never" | "soon" | "withBackoff" | "afterResume"

export interface TaxonomyRow {
  readonly exitCode: number
  readonly retried: Retried
  /** Whether trying again can succeed. */
  readonly retry: boolean
  /** What the failure did to the session's record. */
  readonly record: "unchanged" | "restored" | "error"
  /** `SEL` stands for the session's short id. */
  readonly remedy: string
}

const exit = { outcome: 1, input: 2, setup: 3, harness: 4, fence: 5, refused: 6, storage: 7, bug: 70, timeout: 124 }

const row = (
  kind: keyof typeof exit,
  remedy: string,
  { retried = "never", record = "unchanged" }: Partial<Pick<TaxonomyRow, "retried" | "record">> = {}
): TaxonomyRow => ({ exitCode: exit[kind], retried, retry: retried !== "never", record, remedy })

const retry = { retried: "soon" } as const
const backOff = { retried: "withBackoff" } as const
const agentLost = { retried: "afterResume" } as const
const rolledBack = { record: "restored" } as const
const resumeAgain = 'Run "spex session resume SEL" again.'

/** Every way that spex fails. An error class can only be declared with a tag from this table. */
export const taxonomy = {
  SessionFailed: row("outcome", 'Run "spex session show SEL" to see how to go on.'),
  ChecksFailed: row("outcome", "Apply the remedy given with each."),
  SetupFailed: row("outcome", 'Put that right, or change "setup" in spex.json, then run the command again.'),
  MergeConflict: row("outcome", "Merge again once the worker has resolved it; --send-back asks it to."),
  ChangesRequested: row("outcome", "Send the worker what you decide, or merge the work yourself."),
  NoVerdict: row("outcome", 'Run "spex session retry SEL" for another review, or review and merge it yourself.'),
  MergeCheckFailed: row("outcome", "Merge again once the worker has fixed it; --send-back asks it to."),
  RevertConflict: row("outcome", "Revert the later work first, or give an agent the task of taking it back."),
  RevertCheckFailed: row("outcome", "Revert what needs it first, or give an agent the task of taking it back."),
  BaseCheckFailed: row("outcome", 'Nothing lands until it passes. Put that right, then run "spex check" again.'),
  RemoteFailed: row("outcome", 'Check the network and your login, until "git fetch" works.', backOff),
  DownloadFailed: row("outcome", "Run the command again once the registry answers.", backOff),
  PushRefused: row("outcome", "Put right what it reports, then run the command again."),
  ForgeChecksFailed: row("outcome", "Send the worker what you decide."),
  NotMerged: row("outcome", 'Put that right, then run "spex session retry SEL".'),
  ForgeFailed: row("outcome", 'Check your rights there, and "forge" and "forgeUrl" in spex.local.json.', backOff),
  SpecsInvalid: row("outcome", 'Correct them until "spex spec lint" passes.'),
  WaitTimeout: row("timeout", "Wait again, or raise --timeout.", retry),

  BadUsage: row("input", "Add --help to see what the command takes."),
  TextRejected: row("input", "Give it as non-empty UTF-8 text within the limit."),
  ImageRejected: row("input", "Give PNG, JPEG, GIF or WebP files within the limits."),
  OptionUnsupported: row("input", "Change or drop that option, or use another launcher."),
  ConfigInvalid: row("input", "Correct the file and run the command again."),
  BacklogInvalid: row("input", "Correct it and import again."),
  UnknownLauncher: row("input", "Pick one of those, or define it in spex.json."),
  UnknownSession: row("input", 'Run "spex session ls" to see the sessions.'),
  AmbiguousSession: row("input", "Use one of those ids."),
  UnknownBase: row("input", "Name an existing branch, commit or session with --base."),
  BranchRefused: row("input", "Give another name with --branch."),
  BaseIsRemote: row("input", 'Run "spex session pr SEL", or name a local branch with --into.'),
  UnknownNode: row("input", 'Pick one from "spex spec ls", or put a [[name]] that is no node in backticks.'),
  NoMergeTarget: row("input", "Name an existing local branch with --into."),
  BranchPrefixTaken: row("input", 'Set another "branchPrefix" in spex.json, or rename that branch.'),
  MessageRejected: row("input", "Give a message that it accepts with --message."),
  NotInSession: row("input", "Leave this command to the agent, which runs it from its own shell."),

  NotARepository: row("setup", "Run spex inside a git checkout."),
  UnsupportedRepository: row("setup", "Use an ordinary clone with at least one commit."),
  RepositoryMoved: row(
    "setup",
    'Move it back, land or close its sessions, and run "spex uninstall" before you move it.'
  ),
  NotInitialised: row("setup", 'Run "spex init" first.'),
  CommandMissing: row("setup", "Install it, or put it on your PATH."),
  AgentTooOld: row("setup", 'Upgrade it. If a server is running, then run "spex server restart".'),
  ProfileUnsupported: row("setup", `Take it out of the launcher's command, and name it as the launcher's "profile".`),
  NotLoggedIn: row("setup", "Log in, then run the command again."),
  LoginUnusable: row("setup", "Log in with an API key instead, or choose another launcher."),
  LoginChanged: row("setup", 'Once no turn is running, run "spex server restart" and then the command again.'),
  InSandbox: row("setup", "It has to be run in the developer's own terminal."),
  HooksWouldNotRun: row("setup", 'Put that right, then run "spex init".'),
  NoAgentSandbox: row("setup", "Then run the command again."),
  NoCheckSandbox: row(
    "setup",
    'Put that right, or set "checkSandbox": false in spex.local.json to run checks with your own rights.'
  ),
  WouldRunUnconfined: row("setup", "Otherwise take that setting out, then run the command again."),
  NoRemote: row("setup", 'Add one with "git remote add", or push the base to it first.'),
  ForgeLoginNeeded: row("setup", "Then run the command again."),
  ServerMismatch: row("setup", 'Use the same command for both, or run "spex server stop" first.'),

  SocketRefused: row("harness", 'Run "spex session resume SEL" to bring it back.', { ...agentLost, ...rolledBack }),
  SocketLost: row("harness", 'Its turns go on. When they have ended, run "spex server restart".'),
  ServerSilent: row("harness", 'Try again; if it stays silent, run "spex server stop" and resume.', agentLost),
  AgentSilent: row("harness", 'Try again; if it stays silent, run "spex session stop SEL" and resume it.', agentLost),
  AgentKilled: row("harness", "Run the command again.", agentLost),
  RpcFailed: row("harness", 'Read the log that "spex server status" names.'),
  SpawnRefused: row("harness", "Check that the launcher's command runs in a terminal."),
  ProcessUnproven: row("harness", "Run spex as the user who started it, outside any sandbox."),
  ThreadMissing: row("harness", "Restore the agent's home that it ran under, or start a new session from its branch."),
  ThreadLocked: row("harness", 'End that process, then run "spex session resume SEL".'),
  DeliveryUnconfirmed: row("harness", 'Look for it in "spex session log SEL" before you send it again.'),
  PaneFailed: row("harness", 'Put that right, then run "spex session resume SEL" to open it.'),
  LaunchFailed: row("harness", 'Run "spex session resume SEL" if the session is listed; else launch again.', {
    ...agentLost,
    record: "error"
  }),

  ThreadUnloaded: row("fence", 'Run "spex session resume SEL" to load it.', { ...agentLost, ...rolledBack }),
  ServerRestarted: row("fence", resumeAgain, { ...agentLost, ...rolledBack }),
  OwnerDuplicated: row("fence", "Close the session that should not have it.", rolledBack),
  OwnerReassigned: row("fence", 'Run "spex session ls" and go on with the session that owns it.', rolledBack),
  FenceTimeout: row("fence", 'Try again; if it persists, run "spex server stop" first.', {
    ...agentLost,
    ...rolledBack
  }),
  TicketHeld: row("fence", "Try again when that command has ended.", retry),
  TicketLost: row("fence", "Run the command again.", { ...retry, ...rolledBack }),
  StalePending: row("fence", resumeAgain, { ...retry, ...rolledBack }),

  SessionStopped: row("refused", 'Run "spex session resume SEL" first.'),
  CalledOff: row("refused", 'Run "spex session show SEL" to see how it stands now.', retry),
  SessionQueued: row("refused", 'Run "spex session wait SEL" first, or stop or close it.', retry),
  SessionStarted: row(
    "refused",
    'Steer it with "spex session send SEL", or hand it over with "spex session retry SEL --launcher NAME".'
  ),
  NothingToWithdraw: row("refused", 'Run "spex session log SEL" to see whether the agent has it.'),
  NothingToRevert: row("refused", 'Run "spex session show SEL" to see how it stands.'),
  AlreadyReverted: row("refused", 'To have the work again, run "git revert" on that commit.'),
  NothingToRetry: row("refused", 'Go on with it with "spex session send SEL".'),
  NoControlChannel: row("refused", "Start a new session."),
  NoApprovalPending: row("refused", 'Run "spex session show SEL" to see what it is waiting for.'),
  TurnsRunning: row("refused", "Wait for them, or interrupt them, and run the command again.", retry),
  SessionsRemain: row("refused", "Land or close them first."),
  UnlandedWork: row("refused", "Land it first, or add --force to save it under refs/spex/ and close."),
  NodeClaimed: row("refused", 'Give that session the task with "spex session send SEL", or close it first.'),
  SessionWorking: row("refused", 'Run "spex session wait SEL" first, or stop it.', retry),
  UncommittedWork: row("refused", "Get that onto the session's branch, or remove it, then merge again."),
  NothingToMerge: row("refused", 'Run "spex session close SEL" if it is finished.'),
  HeadMoved: row("refused", 'Run "spex session review SEL" to see what it holds now.'),
  InheritedCommits: row(
    "refused",
    "Add --own-only to land its own work without them, or --with-inherited to land them too."
  ),
  BranchDiverged: row("refused", 'Ask the worker to merge them with "spex session send SEL", then merge again.'),
  RemoteDiverged: row("refused", 'Have the worker merge them with "spex session pr SEL --send-back", then push again.'),
  ParentNotLanded: row("refused", "Land the parent first."),
  ParentNotPushed: row("refused", "Then run the command again."),
  PushDiffers: row("refused", "Or push that branch of yours first."),
  CommentEdited: row("refused", 'Read it again with "spex session show SEL", then send it.'),
  NoPullRequest: row("refused", 'Open one with "spex session pr SEL".'),
  BaseMoved: row("refused", "Merge again when the branch is quiet.", retry),
  CheckoutBusy: row("refused", "Finish, commit or move away what is in progress there, then merge again.", backOff),
  WorktreeMissing: row("refused", 'Run "spex session resume SEL" to make it again from its branch.'),
  WorktreeForeign: row("refused", "Put the session's own folder back there, then close again."),

  RecordCorrupt: row("storage", 'Run "spex doctor --fix", which mends it or says how to.', rolledBack),
  ArchiveCorrupt: row("storage", 'Restore that file, or delete the archive with "spex session prune SEL".'),
  StoreFailed: row("storage", "Check the free space and the permissions there.", { ...retry, ...rolledBack }),
  FileFailed: row("storage", "Check the path and its permissions."),
  GitFailed: row("storage", "Put right what git reports, then run the command again."),

  Unexpected: row("bug", "Run it again with SPEX_DEBUG=1 and report the output.")
} satisfies Record<string, TaxonomyRow>

export type ErrorTag = keyof typeof taxonomy
