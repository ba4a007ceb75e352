import { Effect } from "effect"
import { inTurn } from "../domain/lifecycle.ts"
import { SessionStore } from "../services/index.ts"
import { harnessOf } from "./helpers/registry.ts"
import { reportOutcome } from "./helpers/turn-outcome.ts"

/** Run when a detached agent exits, so that its failure is recorded and announced with nobody watching. */
export const runEnded = Effect.fn("runEnded")(function* (id: string) {
  const session = yield* (yield* SessionStore).read(id)
  const { outcome } = (yield* harnessOf(session)).runtime
  if (outcome !== undefined && inTurn(session)) yield* reportOutcome(id, yield* outcome(session))
})
