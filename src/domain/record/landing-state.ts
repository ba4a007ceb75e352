/** What has become of a session's work. */

import { Schema } from "effect"
import { Hold } from "../holds/hold.ts"
import { SessionId } from "../ids.ts"
import { PullRequest, Pushed } from "../pull-request.ts"

const Text = Schema.String
const Texts = Schema.Array(Text)

/** How the last `check` went. It ran on `commit`, which holds the session's commit `head` and its base. */
export const CheckResult = Schema.Struct({
  ...{ passed: Schema.Boolean, head: Text, commit: Text, command: Text, at: Text },
  /** Set if the work of this many sessions was checked together. */
  train: Schema.optionalWith(Schema.Number, { exact: true })
})
export type CheckResult = typeof CheckResult.Type

export const Verdict = Schema.Struct({ decision: Schema.Literal("approve", "revise"), note: Text })
export type Verdict = typeof Verdict.Type

/** The latest review by a second agent. It is about the session's commit `head`, and the change with this digest. */
export const AgentReview = Schema.Struct({
  head: Text,
  change: Text,
  /** Where the base stood, and the files that the change has. */
  onto: Text,
  paths: Texts,
  /** What the reviewer was told of. */
  holds: Schema.Array(Hold),
  verdict: Schema.NullOr(Verdict)
})
export type AgentReview = typeof AgentReview.Type

export const SendBackCause = Schema.Literal("conflict", "check", "review")
export type SendBackCause = typeof SendBackCause.Type

/** What was last sent back to the worker. Until the work lands, the Stop gate sees that each proposal has dealt with it. */
export const SentBack = Schema.Struct({
  cause: SendBackCause,
  into: Text,
  /** Where that branch stood, if that is known. */
  onto: Schema.NullOr(Text),
  withInherited: Schema.Boolean,
  /** The session's commit that did not land. */
  head: Text,

  conflicts: Texts,
  /** The files that the work changes. Other work on them waits until this is back. */
  paths: Texts
})
export type SentBack = typeof SentBack.Type

const Trouble = Schema.Struct({ tag: Text, message: Text })

const variant = <Kind extends string, Fields extends Schema.Struct.Fields>(kind: Kind, fields: Fields) =>
  Schema.Struct({ kind: Schema.Literal(kind), ...fields })

/** Its pull request is being followed to its merge. */
export const Shipping = variant("shipping", {
  /** `base` is a base on which the same checks fail. */
  waitsFor: Schema.Literal("checks", "base", "review", "merge"),
  /** What the forge last showed, and since when it has. */
  checks: Schema.Array(Schema.Struct({ name: Text, state: Text })),
  since: Text,
  /** The forge is not asked before this time, and while it is parked not until a command has read the session. */
  lookAt: Text,
  isParked: Schema.Boolean,
  /** The looks that have failed in a row, and why the last did. */
  failures: Schema.Number,
  trouble: Schema.NullOr(Text)
})
export type Shipping = typeof Shipping.Type

/** How far the finishing of one proposal has got. */
export const Outcome = Schema.Union(
  /** Its check fails on the base's commit alone too. */
  variant("baseFails", { commit: Text }),
  /** Their work goes first: it was sent back and changes the same files, or this session is stacked on it. */
  variant("behind", { sessions: Schema.Array(SessionId) }),
  /** `passed` is the commit that has passed the check with this work alone, if one has. */
  variant("reviewing", { reviewer: SessionId, passed: Schema.NullOr(Text) }),
  variant("approved", { passed: Schema.NullOr(Text) }),
  Shipping,
  variant("delayed", { attempts: Schema.Number, retryAt: Text, trouble: Trouble }),
  variant("blocked", { trouble: Trouble, isWorkersFault: Schema.Boolean }),
  variant("held", { holds: Schema.Array(Hold) }),
  /** It was checked, and pushed if that was asked for. */
  variant("finished", {}),
  variant("landed", {})
)
export type Outcome = typeof Outcome.Type

/** The session's commit that was landed, and the base's commit that holds it. */
export const LandedWork = Schema.Struct({ head: Text, commit: Text })

/** What one landing changed: the difference between two commits. */
export const LandedChange = Schema.Struct({
  from: Text,
  to: Text,
  size: Schema.Struct({ files: Schema.Number, added: Schema.Number, removed: Schema.Number }),
  paths: Texts
})
export type LandedChange = typeof LandedChange.Type

export const LandingState = Schema.Struct({
  check: Schema.NullOr(CheckResult),
  /** It is about the proposal of the turn that began at `turn`, and about no later one. */
  finishing: Schema.NullOr(Schema.Struct({ turn: Text, outcome: Outcome })),
  review: Schema.NullOr(AgentReview),
  sentBack: Schema.NullOr(SentBack),
  /** How often the work has gone back for a fault of the worker's, since a person last stepped in. */
  timesSentBack: Schema.Number,
  landed: Schema.NullOr(LandedWork),
  pushed: Schema.NullOr(Pushed),
  pullRequest: Schema.NullOr(PullRequest)
})
