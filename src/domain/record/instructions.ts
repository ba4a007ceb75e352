/** What the user has said is to happen to a session while nobody is watching. */

import { Schema } from "effect"
import { SessionId } from "../ids.ts"
import { Launcher } from "./launcher.ts"

const Text = Schema.String
const MaybeText = Schema.NullOr(Text)
const MaybeNumber = Schema.NullOr(Schema.Number)

/** The configuration's commands and deadlines, as they stood when the user last asked for work on the session. */
export const Pinned = Schema.Struct({
  setup: MaybeText,
  check: MaybeText,
  checkMinutes: Schema.Number,
  stallMinutes: Schema.Number
})
export type Pinned = typeof Pinned.Type

export const usualDeadlines = { checkMinutes: 60, stallMinutes: 30 }

export const FinishMode = Schema.Literal("verify", "land", "pr", "ship")
export type FinishMode = typeof FinishMode.Type

export const Instructions = Schema.Struct({
  /** The sessions that have yet to land before this one starts. */
  after: Schema.Array(SessionId),
  /** What to do with a merge proposal. */
  finish: Schema.NullOr(FinishMode),
  /** The agent that reads the checked change. */
  reviewer: Schema.NullOr(Launcher),
  /** Null for a session that the user started, or that 0.1.0 launched. */
  pinned: Schema.NullOr(Pinned),
  maxMinutes: MaybeNumber,
  maxTokens: MaybeNumber,
  /** The requests that a person has allowed for the rest of the session. `subject` is how a hook spells one. */
  allowed: Schema.Array(Schema.Struct({ subject: Text, fingerprint: Text }))
})
export type Instructions = typeof Instructions.Type

export const RetryPolicy = Schema.Struct({
  attempts: Schema.optionalWith(Schema.Int.pipe(Schema.between(0, 100)), { exact: true }),
  /** The launcher that takes a session over when its agent's limit won't lift within the hour. */
  fallback: Schema.optionalWith(Text, { exact: true }),
  delaySeconds: Schema.optionalWith(Schema.Number.pipe(Schema.between(0, 86_400)), { exact: true })
})
export type RetryPolicy = typeof RetryPolicy.Type
