/** How a session's own work stands: what its agent last did or said, and never what spex then did with that. */

import { Schema } from "effect"

const Text = Schema.String
const MaybeText = Schema.NullOr(Text)

export const Status = Schema.Literal("active", "awaiting", "asking", "error", "queued")
export type Status = typeof Status.Type

export const Proposal = Schema.NullOr(Schema.Literal("merge", "close"))
export type Proposal = typeof Proposal.Type

/** Why a session needs a person. */
export const AskCause = Schema.Literal(
  /** The worker ended its turn with a question. */
  "question",
  /** A running turn waits for a yes or a no, or for an answer. */
  ...(["approval", "answer"] as const),
  /** The worker declared nothing, or proposed what the Stop gate could not accept. */
  ...(["undeclared", "refused"] as const),
  /** The turn was cut short: by a person, at a limit of time or tokens, or for showing no sign of life. */
  ...(["interrupted", "limit", "stalled"] as const),
  /** The session that it was to start after was closed without landing. */
  "forerunnerClosed",
  /** Its work was to be landed or pushed, and can't be. */
  "cannotLand"
)
export type AskCause = typeof AskCause.Type

const variant = <Kind extends string, Fields extends Schema.Struct.Fields>(kind: Kind, fields: Fields) =>
  Schema.Struct({ kind: Schema.Literal(kind), ...fields })

export const Standing = Schema.Union(
  /** `note` is what ended its last turn, if the next one is to carry on from there. */
  variant("queued", { note: MaybeText }),
  variant("working", {}),
  variant("done", { proposal: Proposal, note: MaybeText }),
  variant("asking", { cause: AskCause, note: MaybeText }),
  variant("failed", { note: MaybeText })
)
export type Standing = typeof Standing.Type

export const working: Standing = { kind: "working" }
export const queued = (note: string | null = null): Standing => ({ kind: "queued", note })
export const asking = (cause: AskCause, note: string): Standing => ({ kind: "asking", cause, note })

export const noteOf = (standing: Standing) => (standing.kind === "working" ? null : standing.note)

/** The three fields by which a user reads how a session stands. */
export interface Shown {
  readonly status: Status
  readonly proposal: Proposal
  readonly note: string | null
}

/** The standing that was shown so. Earlier releases kept no cause. */
export const standingShownAs = ({ status, proposal, note }: Shown, cause: AskCause | null): Standing => {
  switch (status) {
    case "active":
      return working
    case "queued":
      return queued(note)
    case "awaiting":
      return { kind: "done", proposal, note }
    case "asking":
      return { kind: "asking", cause: cause ?? "question", note }
    case "error":
      return { kind: "failed", note }
  }
}

/** Who is running a command or a step: a person, or spex by itself with nobody watching. */
export const Actor = Schema.Literal("user", "spex")
export type Actor = typeof Actor.Type
