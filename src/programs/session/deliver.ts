import { Effect, Schema } from "effect"
import { switchOption, textOption } from "../../domain/command.ts"
import { BadUsage, NothingToWithdraw } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { hasUnreadSteer, keepForNextTurn, queuedIn, revise, withdrawKept } from "../../domain/record/outbox.ts"
import { hasLiveTurn, isUnstarted, isWaiting, nextStep } from "../../domain/record/pending-work.ts"
import { requeue } from "../../domain/record/retry.ts"
import type { Session } from "../../domain/record/session.ts"
import { together, when } from "../../domain/record/transition.ts"
import type { ImageData } from "../../services/index.ts"
import { HookPlane, Locks, Processes, Reporter, SessionStore, Supervisor } from "../../services/index.ts"
import { controlOf, driverOf, harnessOf } from "../harness/registry.ts"
import { change } from "../records/change.ts"
import { freshView } from "../records/views.ts"
import { resumeIfUnmigrated } from "./agent/fenced-resume.ts"
import { imagesOption, keepImages, readImages } from "./agent/images.ts"
import { catchUp, openLine } from "./agent/line.ts"
import { sendMessage } from "./agent/outbox.ts"
import { stepIn, steppingIn } from "./step-in.ts"

export const DeliverOptions = Schema.Struct({
  images: imagesOption,
  queue: switchOption("--queue", "keep it for the next turn, instead of steering this one")
})
export type DeliverOptions = typeof DeliverOptions.Type

/** Adds to the prompt of a session that has not started, and puts it back in line if it had dropped out. */
const addToPrompt = (id: SessionId, text: string, imageData: ReadonlyArray<ImageData>) =>
  Effect.gen(function* () {
    const [locks, store] = yield* Effect.all([Locks, SessionStore])
    yield* locks.acquireTicket(id)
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
    return yield* change(id, together(revise({ id, text: whole, images }), yield* steppingIn, requeue))
  }).pipe(Effect.scoped)

/** Null if the session has nothing under way for the message to wait for. */
const keepIfUnderWay = (id: SessionId, text: string, imageData: ReadonlyArray<ImageData>) =>
  Effect.gen(function* () {
    yield* controlOf(yield* (yield* SessionStore).read(id))
    const message = { id: yield* (yield* Processes).newId, text, images: yield* keepImages(id, imageData) }
    const isUnderWay = (session: Session) =>
      hasLiveTurn(session) || isWaiting(session) || nextStep(session) === "message"
    const session = yield* change(id, when(isUnderWay, keepForNextTurn(message)))
    return session.agent.forNextTurn.includes(message.id) ? session : null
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
  const forLater = options.queue ? yield* keepIfUnderWay(sessionId, text, imageData) : null
  const kept = forLater ?? (isUnstarted(before) ? yield* addToPrompt(sessionId, text, imageData) : null)
  if (kept !== null) return yield* freshView(kept)

  yield* resumeIfUnmigrated(sessionId, "user")
  const { line } = yield* openLine(sessionId)
  const session = yield* stepIn(sessionId)
  yield* (yield* HookPlane).install
  yield* Effect.addFinalizer(() => Effect.flatMap(Supervisor, ({ ensure }) => ensure))
  yield* catchUp(line, session)
  const sent = yield* sendMessage(line, sessionId, { text, images: yield* keepImages(sessionId, imageData) })
  if (hasUnreadSteer(sent, null) && !(yield* driverOf(sent)).capabilities.steers)
    yield* (yield* Reporter).notice("This agent can't be steered, so the message is queued until it next stops.")
  return yield* freshView(sent)
}, Effect.scoped)

export const WithdrawOptions = Schema.Struct({
  message: textOption("--message <id>", "the message's id in log --json, instead of the latest")
})

/** Takes back a message that is kept for the next turn. */
export const withdrawMessage = Effect.fn("withdrawMessage")(function* (
  id: SessionId,
  { message }: typeof WithdrawOptions.Type = {}
) {
  // Whoever hands the kept messages over holds the ticket.
  yield* (yield* Locks).acquireTicket(id)
  const { forNextTurn } = (yield* (yield* SessionStore).read(id)).agent
  const kept =
    forNextTurn.findLast((one) => one === (message ?? one)) ?? (yield* new NothingToWithdraw({ sessionId: id }))
  return yield* freshView(yield* change(id, withdrawKept(kept)))
}, Effect.scoped)
