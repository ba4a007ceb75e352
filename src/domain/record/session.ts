import { Schema } from "effect"
import { NativeId, SessionId, TurnId } from "../ids.ts"
import { Images } from "../image.ts"
import { Usage } from "../observation.ts"
import { ProcessIdentity } from "../process.ts"
import { Stack } from "../pull-request.ts"
import { Instructions } from "./instructions.ts"
import { LandingState } from "./landing-state.ts"
import { Launcher } from "./launcher.ts"
import { QueueState } from "./queue-state.ts"
import { Actor, Standing, working } from "./standing.ts"

const Text = Schema.String
const MaybeText = Schema.NullOr(Text)

export type Liveness = "online" | "offline" | "unknown"

/** TCP ports that no other session has, in any of the user's repositories. Both ends are included. */
export const PortRange = Schema.Struct({ first: Schema.Number, last: Schema.Number })
export type PortRange = typeof PortRange.Type

/** A message that is not yet proven to be in the agent's saved conversation. See `outbox.ts`. */
export const Outgoing = Schema.Struct({
  id: Text,
  digest: Text,
  images: Images,
  /** Set for a message that spex wrote. */
  by: Schema.optionalWith(Schema.Literal("spex"), { exact: true }),
  state: Schema.Literal("sending", "queued", "started", "steered", "read"),
  turnId: Schema.NullOr(TurnId),
  at: Text
})
export type Outgoing = typeof Outgoing.Type

/** A long step of spex's own, and the process that is running it. To clear it from the record is to call it off. */
const Step = Schema.Struct({
  name: Schema.Literal("preparing", "checking", "landing"),
  by: Actor,
  process: ProcessIdentity
})
export type SessionStep = typeof Step.Type

const State = Schema.Struct({
  standing: Standing,
  /** What the Stop gate published, until the turn is seen to have ended. Set only where another hook could prolong it. */
  provisional: Schema.NullOr(Standing),
  /** Set while the agent waits for a person to allow or answer something. */
  approval: Schema.NullOr(
    Schema.Struct({
      subject: Text,
      requestId: MaybeText,
      at: Text,
      /** A background process recorded the request, and no command has shown it to a person yet. */
      unseen: Schema.optionalWith(Schema.Boolean, { exact: true })
    })
  ),
  step: Schema.NullOr(Step),
  stopped: Schema.Boolean,
  /** When the session entered its phase. */
  since: Text
})

const AgentState = Schema.Struct({
  /** The harness's own id for the conversation. */
  nativeId: Schema.NullOr(NativeId),
  /** The session's own process, where it has one. */
  process: Schema.NullOr(ProcessIdentity),
  /** The turn that the latest message went to. */
  turn: Schema.NullOr(Schema.Struct({ id: Schema.NullOr(TurnId), at: Text })),
  outbox: Schema.Array(Outgoing),
  /** The ids of messages in the timeline that wait for the running turn to end. */
  forNextTurn: Schema.Array(Text),
  /** The agents that had the session before it was handed over, oldest first. */
  earlier: Schema.Array(
    Schema.Struct({ launcher: Launcher, nativeId: Schema.NullOr(NativeId), usage: Schema.NullOr(Usage) })
  )
})

const GateState = Schema.Struct({
  /** Tool calls that failed in a row. */
  toolFailures: Schema.NullOr(Schema.Struct({ count: Schema.Number, lastError: Text, lastCallId: MaybeText })),
  hookFailure: Schema.NullOr(Schema.Struct({ event: Text, detail: Text, at: Text })),
  /** The latest hook events that were handled, so that one that arrives from two sources counts once. */
  occurrences: Schema.Array(Text),
  /** Spec nodes whose text the agent has been given. */
  specsSeen: Schema.Array(Text)
})

/** Where an imported task came from. `isTrusted` is false for an issue by someone who can't write to the repository. */
const Source = Schema.Union(
  Schema.Struct({ kind: Schema.Literal("list") }),
  Schema.Struct({ kind: Schema.Literal("issue"), number: Schema.Number, url: Text, isTrusted: Schema.Boolean })
)

/** The fields at the top are the launch's. Each group below them has one owner. */
export const Session = Schema.Struct({
  id: SessionId,
  /** Grows with each write, so that a conclusion drawn from an older record can be dropped. */
  revision: Schema.Number,
  createdAt: Text,
  updatedAt: Text,
  title: Text,
  launcher: Launcher,
  origin: Schema.Literal("dispatched", "self-started"),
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
  stack: Schema.NullOr(Stack),
  node: MaybeText,
  source: Schema.NullOr(Source),
  /** Set for a reviewer: the session whose work it reads. No list shows a reviewer, and its record ends with its verdict. */
  reviews: Schema.NullOr(SessionId),
  /** The lifecycle's. */
  state: State,
  /** What the driver reports, and what is on its way to the agent. */
  agent: AgentState,
  /** The hooks'. */
  gates: GateState,
  /** The user's. */
  instructions: Instructions,
  /** The supervisor's. */
  queue: QueueState,
  /** That of whoever checks, pushes or lands the work. */
  landing: LandingState
})
export type Session = typeof Session.Type

type Group = "state" | "agent" | "gates" | "instructions" | "queue" | "landing"

/** Some of a record's fields, each in its group. */
export type Fields = Partial<Omit<Session, Group>> & { readonly [Name in Group]?: Partial<Session[Name]> }

export const withFields = (session: Session, fields: Fields): Session => ({
  ...session,
  ...fields,
  state: { ...session.state, ...fields.state },
  agent: { ...session.agent, ...fields.agent },
  gates: { ...session.gates, ...fields.gates },
  instructions: { ...session.instructions, ...fields.instructions },
  queue: { ...session.queue, ...fields.queue },
  landing: { ...session.landing, ...fields.landing }
})

type Facts = Pick<Session, "id" | "title" | "launcher" | "origin" | "worktree" | "branch" | "base" | "baseCommit">

export const newSession = (facts: Facts & Fields, at: string): Session =>
  withFields(
    {
      ...{
        revision: 0,
        createdAt: at,
        updatedAt: at,
        cwd: facts.worktree,
        ports: null
      },
      ...{ stack: null, node: null, source: null, reviews: null },
      ...facts,
      state: { standing: working, provisional: null, approval: null, step: null, stopped: false, since: at },
      agent: { nativeId: null, process: null, turn: null, outbox: [], forNextTurn: [], earlier: [] },
      gates: { toolFailures: null, hookFailure: null, occurrences: [], specsSeen: [] },
      instructions: {
        after: [],
        finish: null,
        reviewer: null,
        pinned: null,
        maxMinutes: null,
        maxTokens: null,
        allowed: []
      },
      queue: { wasQueued: false, place: [Date.parse(at), 0], followed: [], failure: null, limitHit: null, stall: null },
      landing: {
        ...{ check: null, finishing: null, review: null, sentBack: null, timesSentBack: 0 },
        ...{ landed: null, pushed: null, pullRequest: null }
      }
    },
    facts
  )
