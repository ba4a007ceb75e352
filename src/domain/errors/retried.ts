import { isSpexError, type SpexError } from "./any.ts"
import { type Retried, taxonomy } from "./taxonomy.ts"

/** Node and git each have their own words for it. */
const diskFull = /\b(ENOSPC|EDQUOT)\b|No space left on device|Disk quota exceeded/

/** How the supervisor tries again after an error. One that the taxonomy doesn't retry takes after its cause. */
export const retriedAs = (error: SpexError): Retried => {
  const { retried } = taxonomy[error._tag]
  if (retried !== "never") return retried
  if ("detail" in error && diskFull.test(error.detail)) return "soon"
  return isSpexError(error.cause) ? retriedAs(error.cause) : "never"
}
