import { Cause, Effect, Schema } from "effect"
import { textOption } from "../../domain/command.ts"
import { PaneFailed } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { headline, shortId } from "../../domain/naming.ts"
import type { Message } from "../../domain/record/outbox.ts"
import { promise } from "../../domain/record/outbox.ts"
import { firstPrompt, stands } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { beginPreparing, enqueue } from "../../domain/record/steps.ts"
import { together } from "../../domain/record/transition.ts"
import { GitSettings, HookPlane, Locks, Processes, Reporter, SessionStore, Supervisor } from "../../services/index.ts"
import { pinSettings } from "../config/pin.ts"
import { now } from "../records/change.ts"
import type { StepOwner } from "../records/steps.ts"
import { stepOwner } from "../records/steps.ts"
import { freshView } from "../records/views.ts"
import { createClaiming } from "../specs/nodes/claim.ts"
import { lockServerUse } from "./agent/on-server.ts"
import { reserveBranch } from "./starting/base.ts"
import { startFirstTurn } from "./starting/first-turn.ts"
import { reserveFor } from "./starting/options.ts"
import { hasFreeSlot, lockSlots } from "./starting/slots.ts"
import { freshId, TaskOptions, termsFor, withClaim } from "./starting/terms.ts"

export const LaunchRequest = Schema.Struct({
  prompt: Schema.String.annotations({ description: "the task, in full" }),
  title: textOption("--name <title>", "a title, instead of the prompt's first line"),
  branch: textOption("--branch <name>", "the name of its new branch"),
  ...TaskOptions.fields
})
export type LaunchRequest = typeof LaunchRequest.Type

/**
 * If the prompt was never sent, the record goes too, unless the driver has reported the failure to it or the session has
 * been stopped: it then stays, and still holds the prompt.
 */
const abandon = (id: SessionId, cause: Cause.Cause<unknown>) =>
  Effect.gen(function* () {
    const [store, { notice }] = yield* Effect.all([SessionStore, Reporter])
    const session = yield* store.read(id)
    if (firstPrompt(session)?.state !== "queued") {
      if (Cause.isInterruptedOnly(cause)) yield* notice(`Session ${shortId(id)} had already started, and goes on.`)
      return
    }
    if (stands(session, "working")) yield* store.remove(id)
    else yield* notice(`Session ${shortId(id)} keeps the prompt, and "spex session resume ${shortId(id)}" delivers it.`)
  }).pipe(
    Effect.catchAll((error) => Effect.flatMap(Reporter, ({ notice }) => notice(`Could not clean up: ${error.message}`)))
  )

/** The record comes first and holds the prompt, so whatever a kill leaves can be found, resumed or closed. */
const createRecord = (
  draft: Session,
  prompt: Message,
  owner: StepOwner,
  maxActive: number | undefined,
  mayStart: boolean
) =>
  Effect.gen(function* () {
    if (mayStart && maxActive !== undefined) yield* lockSlots
    const isQueued = !mayStart || !(yield* hasFreeSlot(maxActive))
    const steps = together(promise(prompt), isQueued ? enqueue : beginPreparing(owner))
    const created = steps(draft, draft.createdAt) ?? { session: draft, events: [] }
    yield* createClaiming(created)
    return created.session
  }).pipe(Effect.scoped)

/** Starts a session, or queues it if it has to wait for a slot or for another session. */
export const launch = Effect.fn("launch")(function* (request: LaunchRequest) {
  const [locks, store, gitSettings, { progress, notice }] = yield* Effect.all([
    Locks,
    SessionStore,
    GitSettings,

    Reporter
  ])
  const prompt = yield* checkText("prompt", request.prompt, limits.messageCharacters)
  const title =
    request.title === undefined ? headline(prompt) : yield* checkText("title", request.title, limits.titleCharacters)
  const {
    config,
    launcher: chosen,
    harness,
    images: imageData,
    after,
    specs,
    draft: draftOf
  } = yield* termsFor(request)
  const { driver, launchOneShot } = harness
  if (request.branch !== undefined) yield* reserveBranch(request.branch)
  const { text, node } = yield* withClaim(prompt, specs)
  const id = yield* freshId
  const mayStart = after.length === 0 && (yield* hasFreeSlot(config.maxActive))

  const ticket = yield* locks.acquireTicket(id)
  // Whoever is stopping an unused server has either ended by now, or sees this ticket.
  if (mayStart && driver.server !== null) yield* Effect.scoped(lockServerUse)
  const start = mayStart && driver.standBy ? yield* driver.standBy(ticket) : null

  yield* progress(mayStart ? "Starting the agent" : "Queuing the task")
  const launcher = mayStart
    ? yield* driver.preflight(chosen)
    : { ...chosen, command: yield* (yield* Processes).resolve(chosen.command) }
  yield* (yield* HookPlane).install
  yield* pinSettings(config)
  for (const { detail, remedy } of yield* gitSettings.sandboxLimits) yield* notice(`${detail} ${remedy}`)

  const { ports, images } = yield* reserveFor(id, imageData, mayStart)
  const draft = draftOf(
    { id, title, launcher, ports, node, ...(request.branch !== undefined && { branch: request.branch }) },
    yield* now
  )
  const first = { id, text, images }
  const owner = yield* stepOwner("user")
  const session = yield* createRecord(draft, first, owner, config.maxActive, mayStart)
  // The supervisor is started last, so that it doesn't compete with the launch. It also fills the slot of a launch that
  // failed.
  yield* Effect.addFinalizer(() => Effect.flatMap(Supervisor, ({ ensure }) => ensure))
  if (stands(session, "queued")) return yield* freshView(session)

  yield* Effect.onError(startFirstTurn({ session, owner, ticket, prompt: first, start }), (cause) => abandon(id, cause))
  // The driver may have switched off something of the user's that it can't confine.
  for (const event of yield* store.timeline(id)) if (event.type === "notice") yield* notice(event.text)
  const started = yield* freshView(yield* store.read(id))
  if (launchOneShot || started.liveness !== "offline") return started
  return yield* new PaneFailed({ sessionId: id, detail: "its interface ended at once" })
}, Effect.scoped)
