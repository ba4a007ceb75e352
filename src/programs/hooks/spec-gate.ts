import { Effect } from "effect"
import type { Gate } from "./gates.ts"

export const specGate: Gate = () => Effect.succeed(null)
