import { Cause, Effect } from "effect"
import { PaneFailed } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { branchName, headline, shortId } from "../../domain/naming.ts"
import type { Message } from "../../domain/record/outbox.ts"
import { promise } from "../../domain/record/outbox.ts"
import { firstPrompt, stands } from "../../domain/record/pending-work.ts"
import { newSession, type Session } from "../../domain/record/session.ts"
import { beginPreparing, enqueue } from "../../domain/record/steps.ts"
import { together } from "../../domain/record/transition.ts"
import { withSpec } from "../../domain/spec-text.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import {
  GitSettings,
  HookPlane,
  Locks,
  Processes,
  Project,
  Reporter,
  SessionStore,
  Supervisor
} from "../../services/index.ts"
import { resolveLauncher } from "../config/launchers.ts"
import { loadConfig, pinSettings } from "../config/load.ts"
import { requireInitialised } from "../config/manifest.ts"
import { harnessNamed } from "../harness/registry.ts"
import { now } from "../records/change.ts"
import type { StepOwner } from "../records/steps.ts"
import { stepOwner } from "../records/steps.ts"
import { freshView } from "../records/views.ts"
import { claimIn, createClaiming } from "../specs/nodes/claim.ts"
import { readImages } from "./agent/images.ts"
import { lockServerUse } from "./agent/on-server.ts"
import { chooseBase, reserveBranch } from "./starting/base.ts"
import { startFirstTurn } from "./starting/first-turn.ts"
import type { LaunchInstructions } from "./starting/instructions.ts"
import { instructionsFor, sessionsToAwait } from "./starting/instructions.ts"
import { type LaunchOptions, reserveFor, startingFolder, withOverrides } from "./starting/options.ts"
import { hasFreeSlot, lockSlots } from "./starting/slots.ts"

export interface LaunchRequest extends LaunchOptions, LaunchInstructions {
  readonly prompt: string
  readonly launcher?: string | undefined
  readonly title?: string | undefined
  /** A branch, a remote's branch, a commit, or a session to stack on. */
  readonly base?: string | undefined
  /** The name of the session's new branch. */
  readonly branch?: string | undefined
}

/** The short id names a worktree and a folder of refs, so it has to be unique too. */
export const freshId = Effect.gen(function* () {
  const taken = new Set((yield* (yield* SessionStore).ids).map(shortId))
  return yield* Effect.repeat((yield* Processes).newId, { while: (id) => taken.has(shortId(id)) })
})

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
  const [locks, store, gitSettings, project, { progress, notice }] = yield* Effect.all([
    Locks,
    SessionStore,
    GitSettings,
    Project,
    Reporter
  ])
  const prompt = yield* checkText("prompt", request.prompt, limits.messageCharacters)
  const title =
    request.title === undefined ? headline(prompt) : yield* checkText("title", request.title, limits.titleCharacters)
  const config = yield* loadConfig
  const chosen = yield* withOverrides(yield* resolveLauncher(config, request.launcher), request)
  const { driver, surface, launchOneShot } = yield* harnessNamed(chosen.harness)
  const imageData = yield* readImages(yield* harnessNamed(chosen.harness), request.images)
  yield* requireInitialised(surface.id)
  const tree = project.inSessionTree ? project.root : project.tree
  const base = yield* chooseBase(tree, request.base)
  if (request.branch !== undefined) yield* reserveBranch(request.branch)
  const claim = yield* claimIn(prompt, request.base === undefined ? { tree } : { commit: base.baseCommit })
  const text = claim === null ? prompt : withSpec(prompt, claim, limits.messageCharacters)

  const id = yield* freshId
  const instructions = yield* instructionsFor(request, { id, launcher: chosen, ...base }, config)
  const after = yield* sessionsToAwait(request)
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
  const place = {
    ports,
    cwd: yield* startingFolder(worktreePath(project.stateDir, id), base.baseCommit),
    worktree: worktreePath(project.stateDir, id),
    branch: request.branch ?? branchName(config.branchPrefix ?? "spex", id, title),
    node: claim?.id ?? null
  }
  const draft = newSession(
    { id, title, launcher, origin: "dispatched", ...place, ...base, instructions: { ...instructions, after } },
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
