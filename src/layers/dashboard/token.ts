import { createHash, randomBytes, timingSafeEqual } from "node:crypto"
import { Effect } from "effect"

const digest = (text: string) => createHash("sha256").update(text).digest()

/** A secret that lives only in this process's memory, and a test for it that takes the same time for any guess. */
export const freshToken = Effect.sync(() => {
  const token = randomBytes(32).toString("base64url")
  return { token, isToken: (guess: string) => timingSafeEqual(digest(guess), digest(token)) }
})
