/** The parts of a record that say what is to happen to a session while nobody is watching. */

import { Schema } from "effect"
import { SessionId } from "./ids.ts"

const Text = Schema.String
const MaybeText = Schema.NullOr(Text)
const MaybeNumber = Schema.NullOr(Schema.Number)

/** The configuration's commands, as they stood when the user last asked for work on the session. */
export const Pinned = Schema.Struct({ setup: MaybeText, check: MaybeText })
export type Pinned = typeof Pinned.Type

/** A launch that was left to the supervisor. `after` has the sessions that have yet to land. */
export const QueuedLaunch = Schema.Struct({ after: Schema.Array(SessionId) })

export const FailureKind = Schema.Literal(
  ...(["rateLimit", "overload", "network", "agentDied"] as const),
  ...(["login", "quota", "contextFull", "launchKilled", "other"] as const)
)

/** The latest of a run of failed turns. It is cleared when the session next reads `awaiting` or `asking`. */
export const Failure = Schema.Struct({
  kind: FailureKind,
  detail: Text,
  at: Text,
  /** How many retries have been arranged since a person last stepped in. */
  retries: Schema.Number,
  retryAt: MaybeText,
  /** A person has acted since the failure, so the failure no longer counts towards pausing the queue. */
  seen: Schema.Boolean
})
export type Failure = typeof Failure.Type

export const FinishMode = Schema.Literal("verify", "land", "pr")
export type FinishMode = typeof FinishMode.Type

/** What to do with a merge proposal. */
export const Finish = Schema.Struct({
  mode: FinishMode,
  /** How many times the work has gone back to the worker since a person last stepped in. */
  sentBack: Schema.Number,
  /** The start time of the last turn whose proposal has been dealt with. */
  doneFor: MaybeText
})

/** Both limits count afresh from the last time that one was exceeded. */
export const Budget = Schema.Struct({
  minutes: MaybeNumber,
  tokens: MaybeNumber,
  exceeded: Schema.NullOr(Schema.Struct({ at: Text, tokensUsed: Schema.Number, text: Text }))
})
export type Budget = typeof Budget.Type

/** How the last `check` went. It ran on `commit`, which is the session's commit `head` merged with its base. */
export const CheckResult = Schema.Struct({ passed: Schema.Boolean, head: Text, commit: Text, command: Text, at: Text })
export type CheckResult = typeof CheckResult.Type

/** A request that a person has allowed for the rest of the session. `subject` is how a hook spells it. */
export const Allowed = Schema.Struct({ subject: Text, fingerprint: Text })

export const RetryPolicy = Schema.Struct({
  attempts: Schema.Int.pipe(Schema.between(0, 100)),
  delaySeconds: Schema.optionalWith(Schema.Number.pipe(Schema.between(0, 86_400)), { exact: true })
})
export type RetryPolicy = typeof RetryPolicy.Type
