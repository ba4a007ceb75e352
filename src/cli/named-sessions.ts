import { Effect } from "effect"
import type { SpexError } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import { findSessionId } from "../programs/observe/sessions.ts"

const named = new Set<SessionId>()

/** The session that one of this command's arguments names. */
export const idOf = (selector: string) => Effect.tap(findSessionId(selector), (id) => named.add(id))

/** An error from below the programs knows no session. If the command named just one, the remedy is about that one. */
export const aboutNamedSession = (error: SpexError): SpexError => {
  const [sessionId, another] = named
  return "sessionId" in error || sessionId === undefined || another !== undefined
    ? error
    : Object.assign(error, { sessionId })
}
