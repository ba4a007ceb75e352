import type { Effect, Either } from "effect"
import type { AgentRequest, Decision } from "../domain/approval.ts"
import type { AskError } from "./driver-errors.ts"

export interface PendingRequest<Needs = never> extends AgentRequest {
  /** Gives the step that delivers the decision, or says what is wrong with its answer. */
  readonly decide: (decision: Decision) => Either.Either<Effect.Effect<void, AskError, Needs>, string>
}
