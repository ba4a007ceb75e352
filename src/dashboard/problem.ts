import { Cause } from "effect"
import { isSpexError, Unexpected } from "../domain/errors/index.ts"
import type { Problem } from "./protocol.ts"

/** A failure as `--json` would print it. */
export const problemOf = (cause: Cause.Cause<unknown>): Problem => {
  const error = Cause.squash(cause)
  const { _tag, message } = isSpexError(error) ? error : new Unexpected({ detail: String(error) })
  return { tag: _tag, message }
}

/** The taxonomy's errors mostly say that a session or its surroundings can't take the request now. */
const statuses: Partial<Record<string, number>> = {
  UnknownSession: 404,
  UnknownNode: 404,
  AmbiguousSession: 400,
  BadUsage: 400,
  TextRejected: 400,
  UnknownBase: 400,
  UnknownLauncher: 400,
  Unexpected: 500
}

export const statusOf = ({ tag }: Problem) => statuses[tag] ?? 409
