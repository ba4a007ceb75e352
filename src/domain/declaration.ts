import { Schema } from "effect"
import type { Standing } from "./record/standing.ts"
import { asking, Proposal } from "./record/standing.ts"

/** What a worker leaves in its working tree. Untrusted until the Stop gate has checked it. */
export const Declaration = Schema.Struct({
  version: Schema.Literal(1),
  kind: Schema.Literal("done", "ask"),
  proposal: Proposal,
  note: Schema.String
})
export type Declaration = typeof Declaration.Type

export const standingOf = ({ kind, proposal, note }: Declaration): Standing =>
  kind === "ask" ? asking("question", note) : { kind: "done", proposal, note }
