/** What has become of a session's work. */

import { Schema } from "effect"
import { SessionId } from "../ids.ts"
import { PullRequest, Pushed } from "../pull-request.ts"

const Text = Schema.String
const Texts = Schema.Array(Text)

/** How the last `check` went. It ran on `commit`, which holds the session's commit `head` and its base. */
export const CheckResult = Schema.Struct({ passed: Schema.Boolean, head: Text, commit: Text, command: Text, at: Text })
export type CheckResult = typeof CheckResult.Type

/** Changes that keep work from landing, or being pushed, until a person has seen it. */
export const Hold = Schema.Struct({ kind: Schema.Literal("unconfined"), paths: Texts })
export type Hold = typeof Hold.Type

/** What was last sent back to the worker. Until the work lands, the Stop gate sees that each proposal has dealt with it. */
export const SentBack = Schema.Struct({
  into: Text,
  /** Where that branch stood, if that is known. */
  onto: Schema.NullOr(Text),
  withInherited: Schema.Boolean,
  /** The session's commit that did not land. */
  head: Text,
  /** Empty if it was the check that failed. */
  conflicts: Texts,
  /** The files that the work changes. Other work on them waits until this is back. */
  paths: Texts
})
export type SentBack = typeof SentBack.Type

const Trouble = Schema.Struct({ tag: Text, message: Text })

const variant = <Kind extends string, Fields extends Schema.Struct.Fields>(kind: Kind, fields: Fields) =>
  Schema.Struct({ kind: Schema.Literal(kind), ...fields })

/** How far the finishing of one proposal has got. */
export const Outcome = Schema.Union(
  /** Its check fails on the base's commit alone too. */
  variant("baseFails", { commit: Text }),
  /** Their work goes first: it was sent back and changes the same files, or this session is stacked on it. */
  variant("behind", { sessions: Schema.Array(SessionId) }),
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

export const LandingState = Schema.Struct({
  check: Schema.NullOr(CheckResult),
  /** It is about the proposal of the turn that began at `turn`, and about no later one. */
  finishing: Schema.NullOr(Schema.Struct({ turn: Text, outcome: Outcome })),
  sentBack: Schema.NullOr(SentBack),
  /** How often the work has gone back for a fault of the worker's, since a person last stepped in. */
  timesSentBack: Schema.Number,
  landed: Schema.NullOr(LandedWork),
  pushed: Schema.NullOr(Pushed),
  pullRequest: Schema.NullOr(PullRequest)
})
