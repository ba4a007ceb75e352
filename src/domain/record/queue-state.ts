/** What the supervisor keeps of a session's turns. */

import { Schema } from "effect"
import { SessionId } from "../ids.ts"

const Text = Schema.String

export const FailureKind = Schema.Literal(
  ...(["rateLimit", "overload", "network", "agentDied"] as const),
  /** The context is full, and the agent compacts it as its next turn begins. */
  "needsCompaction",
  /** A download, or the like, failed before the agent was started. */
  "surroundings",
  ...(["login", "quota", "contextFull", "launchKilled", "other"] as const)
)

/** The latest of a run of failed turns. It is cleared when the worker next finishes or asks. */
export const Failure = Schema.Struct({
  kind: FailureKind,
  detail: Text,
  at: Text,
  /** How many retries have been arranged since a person last stepped in. */
  retries: Schema.Number,
  retryAt: Schema.NullOr(Text),
  /** The next turn goes to the launcher of `retry.fallback`. */
  fallsBack: Schema.optionalWith(Schema.Literal(true), { exact: true }),
  /** A person has acted since the failure, so the failure no longer counts towards pausing the queue. */
  seen: Schema.Boolean
})
export type Failure = typeof Failure.Type

export const QueueState = Schema.Struct({
  /** Its launch was left to the supervisor. */
  wasQueued: Schema.Boolean,
  /** Sessions are listed, started and landed in this order. See `place.ts`. */
  place: Schema.Array(Schema.Number),
  /** The sessions that it was to start after, and that have landed. */
  followed: Schema.Array(SessionId),
  failure: Schema.NullOr(Failure),
  /** The last time that it went past a limit. Both limits count afresh from there. */
  limitHit: Schema.NullOr(
    Schema.Struct({ at: Text, limit: Schema.Literal("minutes", "tokens"), tokensUsed: Schema.Number })
  ),
  /** The last turn that showed no sign of life. It is cleared when the worker finishes, or a person steps in. */
  stall: Schema.NullOr(Schema.Struct({ turn: Text, carriesOn: Schema.Boolean }))
})
