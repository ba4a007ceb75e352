import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { HookPlane, SessionStore } from "../../services/index.ts"
import { refreshNotify } from "../helpers/config.ts"
import { harnessOf } from "../helpers/registry.ts"
import { freshView } from "../helpers/views.ts"
import { resumeIfUnmigrated } from "./helpers/fenced-resume.ts"
import { keepImages, readImages } from "./helpers/images.ts"
import { catchUp, openLine } from "./helpers/line.ts"
import { sendMessage } from "./helpers/outbox.ts"

export interface DeliverOptions {
  /** Paths of image files that go with the message. */
  readonly images?: ReadonlyArray<string> | undefined
}

/** Success means that the agent accepted the message, once. There is no other route to fall back on. */
export const deliver = Effect.fn("deliver")(function* (
  sessionId: SessionId,
  text: string,
  options: DeliverOptions = {}
) {
  yield* checkText("message", text, limits.messageCharacters)
  const imageData = yield* readImages(yield* harnessOf(yield* (yield* SessionStore).read(sessionId)), options.images)
  yield* resumeIfUnmigrated(sessionId)
  const { session, line } = yield* openLine(sessionId)
  yield* refreshNotify
  yield* (yield* HookPlane).install
  yield* catchUp(line, session)
  return yield* freshView(yield* sendMessage(line, sessionId, text, yield* keepImages(sessionId, imageData)))
}, Effect.scoped)
