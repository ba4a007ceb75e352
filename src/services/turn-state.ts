import type { AgentRequest } from "../domain/approval.ts"
import type { TurnOutcome } from "../domain/turn-outcome.ts"
import type { AskError } from "./driver-errors.ts"

/** How a session's current turn stands with the agent. */
export type TurnState =
  /** `retrying` says why the model can't be reached, while the agent keeps trying. */
  | { readonly _tag: "Running"; readonly requests: ReadonlyArray<AgentRequest>; readonly retrying: string | null }
  /** The turn is over, but one of its sub-agents waits for a person. */
  | { readonly _tag: "Waiting"; readonly requests: ReadonlyArray<AgentRequest> }
  | { readonly _tag: "Ended"; readonly outcome: TurnOutcome }
  /** Nothing is proven beyond what the record says. */
  | { readonly _tag: "AsRecorded" }
  | { readonly _tag: "Unreadable"; readonly error: AskError }
