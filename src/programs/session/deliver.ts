import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { hold, queuedIn, revise } from "../../domain/outbox.ts"
import { holdsSlot, isUnstarted, isWaiting, nextStep } from "../../domain/pending-work.ts"
import { requeue } from "../../domain/retry.ts"
import type { Session } from "../../domain/session.ts"
import { together, when } from "../../domain/transition.ts"
import type { ImageData } from "../../services/index.ts"
import { HookPlane, Processes, SessionStore, Supervisor } from "../../services/index.ts"
import { change } from "../helpers/record.ts"
import { controlOf, harnessOf } from "../helpers/registry.ts"
import { freshView } from "../helpers/views.ts"
import { attending, attendTo } from "../schedule/helpers/attend.ts"
import { resumeIfUnmigrated } from "./helpers/fenced-resume.ts"
import { keepImages, readImages } from "./helpers/images.ts"
import { catchUp, openLine } from "./helpers/line.ts"
import { sendMessage } from "./helpers/outbox.ts"

export interface DeliverOptions {
  /** Paths of image files that go with the message. */
  readonly images?: ReadonlyArray<string> | undefined
  /** If a turn is running or is waiting to, keep the message for the turn after it. */
  readonly queue?: boolean | undefined
}

/** Adds to the prompt of a session that has not started, and puts it back in line if it had dropped out. */
const addToPrompt = (id: SessionId, text: string, imageData: ReadonlyArray<ImageData>) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    yield* store.acquireTicket(id)
    const session = yield* store.read(id)
    const [prompt] = isUnstarted(session) ? queuedIn(session, yield* store.timeline(id)) : []
    if (prompt === undefined) return null
    const whole = yield* checkText("prompt", `${prompt.text}\n\n${text}`, limits.messageCharacters)
    const earlier = prompt.images ?? []
    if (earlier.length + imageData.length > limits.imagesPerMessage) {
      return yield* new BadUsage({
        detail: `A prompt takes ${limits.imagesPerMessage} images at most, and this one has ${earlier.length}`
      })
    }
    const images = [...earlier, ...(yield* keepImages(id, imageData))]
    return yield* change(id, together(revise({ id, text: whole, images }), yield* attending, requeue))
  }).pipe(Effect.scoped)

/** Null if the session has nothing under way for the message to wait for. */
const holdForNextTurn = (id: SessionId, text: string, imageData: ReadonlyArray<ImageData>) =>
  Effect.gen(function* () {
    yield* controlOf(yield* (yield* SessionStore).read(id))
    const message = { id: yield* (yield* Processes).newId, text, images: yield* keepImages(id, imageData) }
    const isUnderWay = (session: Session) => holdsSlot(session) || isWaiting(session) || nextStep(session) === "message"
    const session = yield* change(id, when(isUnderWay, hold(message)))
    return session.held.includes(message.id) ? session : null
  }).pipe(Effect.scoped)

/** Success means that the agent accepted the message, once, or that it is queued. There is no other route to fall back on. */
export const deliver = Effect.fn("deliver")(function* (
  sessionId: SessionId,
  text: string,
  options: DeliverOptions = {}
) {
  yield* checkText("message", text, limits.messageCharacters)
  const before = yield* (yield* SessionStore).read(sessionId)
  const imageData = yield* readImages(yield* harnessOf(before), options.images)
  const held = options.queue ? yield* holdForNextTurn(sessionId, text, imageData) : null
  const kept = held ?? (isUnstarted(before) ? yield* addToPrompt(sessionId, text, imageData) : null)
  if (kept !== null) return yield* freshView(kept)

  yield* resumeIfUnmigrated(sessionId)
  const { line } = yield* openLine(sessionId)
  const session = yield* attendTo(sessionId)
  yield* (yield* HookPlane).install
  yield* Effect.addFinalizer(() => Effect.flatMap(Supervisor, ({ ensure }) => ensure))
  yield* catchUp(line, session)
  return yield* freshView(yield* sendMessage(line, sessionId, text, yield* keepImages(sessionId, imageData)))
}, Effect.scoped)
