import { Schema } from "effect"
import type { Standing } from "./lifecycle.ts"
import { Proposal } from "./session.ts"

/** What a worker leaves in its working tree. Untrusted until the Stop gate has checked it. */
export const Declaration = Schema.Struct({
  version: Schema.Literal(1),
  kind: Schema.Literal("done", "ask"),
  proposal: Proposal,
  note: Schema.String
})
export type Declaration = typeof Declaration.Type

export const standingOf = ({ kind, proposal, note }: Declaration): Standing =>
  kind === "ask" ? { status: "asking", proposal: null, note } : { status: "awaiting", proposal, note }
