import type { Failure } from "./record/queue-state.ts"

/** Why a turn failed, which decides whether trying again could help. */
export interface FailureCause {
  readonly kind: Failure["kind"]
  /** When the limit lifts, if the agent says. */
  readonly resetAt: string | null
}

/** How a turn ended when no Stop hook said so. */
export interface TurnOutcome {
  readonly kind: "failed" | "interrupted" | "completed"
  readonly detail: string
  readonly cause?: FailureCause
}
