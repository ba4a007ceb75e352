import type * as Errors from "./classes.ts"
import { type ErrorTag, taxonomy } from "./taxonomy.ts"

/** A union of the classes, so that `Effect.catchTag` narrows it. The compiler rejects a tag that has no class. */
export type SpexError = InstanceType<(typeof Errors)[ErrorTag]>

export const isSpexError = (value: unknown): value is SpexError =>
  value instanceof Error && "_tag" in value && Object.hasOwn(taxonomy, String(value._tag))
