import type { FailureCause } from "../../domain/turn-outcome.ts"

/** The first that fits. Each is tried on the HTTP status, where the agent gives one, and the provider's words. */
const kinds: ReadonlyArray<readonly [RegExp, FailureCause["kind"]]> = [
  [/context (window|length)|too long|too many tokens|exceeds the maximum number of tokens/i, "contextFull"],
  [/^402 |insufficient.(quota|balance|credit)|credit balance/i, "quota"],
  [/^40[13] |api key not valid/i, "login"],
  [/^429 |rate.?limit/i, "rateLimit"],
  [/^5\d\d |overloaded/i, "overload"],
  [/^4\d\d /, "other"],
  [/fetch failed|connect|socket|timed? ?out|network/i, "network"]
]

export const causeOf = (status: number | null, words: string): FailureCause => ({
  kind: kinds.find(([pattern]) => pattern.test(`${status ?? ""} ${words}`))?.[1] ?? "other",
  resetAt: null
})
