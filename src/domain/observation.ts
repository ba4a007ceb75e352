import { Schema } from "effect"

/** A sub-agent, in the shape of z-code's V4 `SubagentRow`, whatever the harness. Times are Unix milliseconds. */
export interface SubagentRow {
  readonly kind: "subagent"
  readonly subagentType: string
  readonly status: "running" | "success" | "failed" | "cancelled"
  readonly summaryText: string
  readonly childSessionId?: string
  readonly parentToolCallId?: string
  readonly backgrounded?: true
  readonly startedAt?: number
  readonly endedAt?: number
}

/** The floor is what hooks can see, and they can't see sub-agents: there the rows are unknown, not empty. */
export type Children =
  | { readonly tier: "rich"; readonly reason: null; readonly rows: ReadonlyArray<SubagentRow> }
  | { readonly tier: "floor"; readonly reason: string; readonly rows: ReadonlyArray<SubagentRow> | null }

/** One thing that the agent was told, said or did. */
export interface Activity {
  readonly id: string
  readonly at: string | null
  readonly kind: "prompt" | "message" | "command" | "edit" | "tool"
  readonly text: string
  /** How it ended, such as a command's exit code and output. */
  readonly detail: string | null
  /** For a command, an edit or a tool that has not succeeded. */
  readonly state?: "running" | "failed" | "denied" | "interrupted"
}

export const Usage = Schema.Struct({
  inputTokens: Schema.Number,
  outputTokens: Schema.Number,
  totalTokens: Schema.Number,
  /** The part of the input that was read from the model's cache. Absent where the agent doesn't say. */
  cachedTokens: Schema.optionalWith(Schema.Number, { exact: true })
})
export type Usage = typeof Usage.Type

export const addUsage = (a: Usage | null, b: Usage): Usage => ({
  inputTokens: (a?.inputTokens ?? 0) + b.inputTokens,
  outputTokens: (a?.outputTokens ?? 0) + b.outputTokens,
  totalTokens: (a?.totalTokens ?? 0) + b.totalTokens,
  cachedTokens: (a?.cachedTokens ?? 0) + (b.cachedTokens ?? 0)
})

export interface Pulse {
  readonly usage: Usage | null
  readonly lastActivity: Activity | null
}
