import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { HookPlane } from "../../services/index.ts"
import { refreshNotify } from "../helpers/config.ts"
import { freshView } from "../helpers/views.ts"
import { resumeIfUnmigrated } from "./helpers/fenced-resume.ts"
import { catchUp, openLine } from "./helpers/line.ts"
import { sendMessage } from "./helpers/outbox.ts"

/** Success means that the agent accepted the message, once. There is no other route to fall back on. */
export const deliver = Effect.fn("deliver")(function* (sessionId: SessionId, text: string) {
  yield* checkText("message", text, limits.messageCharacters)
  yield* resumeIfUnmigrated(sessionId)
  const { session, line } = yield* openLine(sessionId)
  yield* refreshNotify
  yield* (yield* HookPlane).install
  yield* catchUp(line, session)
  return yield* freshView(yield* sendMessage(line, sessionId, text))
}, Effect.scoped)
