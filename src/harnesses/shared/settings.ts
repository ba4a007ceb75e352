import { Schema } from "effect"
import type { Setting } from "../../domain/config.ts"

/** The launcher setting that more than one agent has. */
export const model: Setting = { schema: Schema.NonEmptyString, description: "The model." }
