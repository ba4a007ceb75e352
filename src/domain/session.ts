import { Schema } from "effect"
import { NativeId, SessionId, TurnId } from "./ids.ts"
import { ProcessIdentity } from "./process.ts"
import { PullRequest, Pushed, Stack } from "./pull-request.ts"
import { Allowed, Budget, CheckResult, Failure, Finish, Pinned, QueuedLaunch } from "./unattended.ts"

const Text = Schema.String
const MaybeText = Schema.NullOr(Text)

export const Status = Schema.Literal("active", "awaiting", "asking", "error", "queued")
export type Status = typeof Status.Type

export const Proposal = Schema.NullOr(Schema.Literal("merge", "close"))
export type Proposal = typeof Proposal.Type

export type Liveness = "online" | "offline" | "unknown"

/** How a session's agent is run, pinned at launch. */
export const Launcher = Schema.Struct({
  name: Text,
  harness: Text,
  command: Schema.Array(Text),
  /**
   * The settings, by their names in the harness's row. Where one is absent, the user's own setting for the agent is in
   * force.
   */
  settings: Schema.Record({ key: Text, value: Text })
})
export type Launcher = typeof Launcher.Type

/** An image that goes with a message. `path` is spex's own copy, which lasts as long as the session. */
export const Image = Schema.Struct({ path: Text, mediaType: Text })
export type Image = typeof Image.Type

const Images = Schema.optionalWith(Schema.Array(Image), { exact: true })

/** TCP ports that no other session has, in any of the user's repositories. Both ends are included. */
export const PortRange = Schema.Struct({ first: Schema.Number, last: Schema.Number })
export type PortRange = typeof PortRange.Type

/** A message that is not yet proven to be in the agent's saved conversation. See `outbox.ts`. */
export const Outgoing = Schema.Struct({
  id: Text,
  digest: Text,
  images: Images,
  state: Schema.Literal("sending", "queued", "started", "steered", "read"),
  turnId: Schema.NullOr(TurnId),
  at: Text
})
export type Outgoing = typeof Outgoing.Type

export const Session = Schema.Struct({
  id: SessionId,
  /** Grows with each write, so that a conclusion drawn from an older record can be dropped. */
  revision: Schema.Number,
  title: Text,
  launcher: Launcher,
  origin: Schema.Literal("dispatched", "self-started"),
  status: Status,
  proposal: Proposal,
  note: MaybeText,
  stopped: Schema.Boolean,
  /** The root of the working tree. spex owns it only for a dispatched session. */
  worktree: Text,
  /** Where the agent was started, at or below `worktree`. */
  cwd: Text,
  /** Null for a session that the user started, or that 0.1.0 launched. */
  ports: Schema.NullOr(PortRange),
  branch: MaybeText,
  /** The branch to land on. Null when the session began from a bare commit. */
  base: MaybeText,
  baseCommit: MaybeText,
  node: MaybeText,
  /** The harness's own id for the conversation. */
  nativeId: Schema.NullOr(NativeId),
  /** The turn that the latest message went to. */
  turn: Schema.NullOr(Schema.Struct({ id: Schema.NullOr(TurnId), at: Text })),
  outbox: Schema.Array(Outgoing),
  /** What the Stop gate published, until the turn is seen to have ended. Set only where another hook could prolong it. */
  provisional: Schema.NullOr(Schema.Struct({ status: Status, proposal: Proposal, note: MaybeText })),
  /** The session's own process, where it has one. */
  process: Schema.NullOr(ProcessIdentity),
  /** Set while the agent waits for a person to allow something. */
  approval: Schema.NullOr(
    Schema.Struct({
      subject: Text,
      requestId: MaybeText,
      at: Text,
      /** A background process recorded the request, and no command has shown it to a person yet. */
      unseen: Schema.optionalWith(Schema.Boolean, { exact: true })
    })
  ),
  /** Tool calls that failed in a row. */
  toolFailures: Schema.NullOr(Schema.Struct({ count: Schema.Number, lastError: Text, lastCallId: MaybeText })),
  hookFailure: Schema.NullOr(Schema.Struct({ event: Text, detail: Text, at: Text })),
  /** The latest hook events that were handled, so that one that arrives from two sources counts once. */
  occurrences: Schema.Array(Text),
  /** Spec nodes whose text the agent has been given. */
  specsSeen: Schema.Array(Text),
  /** The branch's commit that was landed, and the base's commit that holds it. */
  landed: Schema.NullOr(Schema.Struct({ head: Text, commit: Text })),
  stack: Schema.NullOr(Stack),
  pushed: Schema.NullOr(Pushed),
  pullRequest: Schema.NullOr(PullRequest),
  pinned: Schema.NullOr(Pinned),
  queuedLaunch: Schema.NullOr(QueuedLaunch),
  failure: Schema.NullOr(Failure),
  finish: Schema.NullOr(Finish),
  budget: Schema.NullOr(Budget),
  check: Schema.NullOr(CheckResult),
  /** The ids of messages in the timeline that wait for the running turn to end. */
  held: Schema.Array(Text),
  allowed: Schema.Array(Allowed),
  createdAt: Text,
  updatedAt: Text
})
export type Session = typeof Session.Type

/** One entry of the note conversation. */
export const TimelineEvent = Schema.Union(
  Schema.Struct({ type: Schema.Literal("message"), at: Text, id: MaybeText, text: Text, images: Images }),
  Schema.Struct({ type: Schema.Literal("status"), at: Text, status: Status, proposal: Proposal, note: MaybeText }),
  Schema.Struct({ type: Schema.Literal("stopped", "resumed", "notice"), at: Text, text: MaybeText })
)
export type TimelineEvent = typeof TimelineEvent.Type

type Facts = "id" | "title" | "launcher" | "origin" | "worktree" | "branch" | "base" | "baseCommit"

export const newSession = (facts: Pick<Session, Facts> & Partial<Session>, at: string): Session => ({
  revision: 0,
  status: "active",
  proposal: null,
  note: null,
  stopped: false,
  cwd: facts.worktree,
  ports: null,
  node: null,
  nativeId: null,
  turn: null,
  outbox: [],
  provisional: null,
  process: null,
  approval: null,
  toolFailures: null,
  hookFailure: null,
  occurrences: [],
  specsSeen: [],
  landed: null,
  stack: null,
  pushed: null,
  pullRequest: null,
  pinned: null,
  queuedLaunch: null,
  failure: null,
  finish: null,
  budget: null,
  check: null,
  held: [],
  allowed: [],
  createdAt: at,
  updatedAt: at,
  ...facts
})
