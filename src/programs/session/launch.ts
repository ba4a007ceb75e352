import { Cause, Effect } from "effect"
import { PaneFailed } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { queued, stand } from "../../domain/lifecycle.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { branchName, headline, shortId } from "../../domain/naming.ts"
import type { Message } from "../../domain/outbox.ts"
import { firstPrompt, promise } from "../../domain/outbox.ts"
import { newSession, type Session } from "../../domain/session.ts"
import { withSpec } from "../../domain/spec-text.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import { amend, together, when } from "../../domain/transition.ts"
import { Git, HookPlane, Processes, Project, Reporter, SessionStore, Supervisor } from "../../services/index.ts"
import { loadConfig, pinSettings } from "../helpers/config.ts"
import { resolveLauncher } from "../helpers/launchers.ts"
import { now } from "../helpers/record.ts"
import { harnessNamed } from "../helpers/registry.ts"
import { turnReports } from "../helpers/turn-state.ts"
import { freshView } from "../helpers/views.ts"
import type { Orders } from "../schedule/helpers/orders.ts"
import { fieldsFor, sessionsToAwait } from "../schedule/helpers/orders.ts"
import { hasFreeSlot, lockSlots } from "../schedule/helpers/slots.ts"
import { requireInitialised } from "../setup/helpers/manifest.ts"
import { claimIn, createClaiming } from "../specs/helpers/claim.ts"
import { chooseBase, reserveBranch } from "./helpers/base.ts"
import { readImages } from "./helpers/images.ts"
import { type LaunchOptions, reserveFor, startingFolder, withOverrides } from "./helpers/launch-options.ts"
import { discardWorktree, prepareWorktree } from "./helpers/worktree.ts"

export interface LaunchRequest extends LaunchOptions, Orders {
  readonly prompt: string
  readonly launcher?: string | undefined
  readonly title?: string | undefined
  /** A branch, a remote's branch, a commit, or a session to stack on. */
  readonly base?: string | undefined
  /** The name of the session's new branch. */
  readonly branch?: string | undefined
}

/** The short id names a worktree and a folder of refs, so it has to be unique too. */
const freshId = Effect.gen(function* () {
  const taken = new Set((yield* (yield* SessionStore).ids).map(shortId))
  return yield* Effect.repeat((yield* Processes).newId, { while: (id) => taken.has(shortId(id)) })
})

/**
 * If the prompt was never sent, the worktree and the branch go. So does the record, unless the driver has reported the
 * failure to it: it then stays as an `error` that still holds the prompt.
 */
const abandon = (id: SessionId, cause: Cause.Cause<unknown>) =>
  Effect.gen(function* () {
    const [store, { notice }] = yield* Effect.all([SessionStore, Reporter])
    const session = yield* store.read(id)
    if (firstPrompt(session)?.state !== "queued") {
      if (Cause.isInterruptedOnly(cause)) yield* notice(`Session ${shortId(id)} had already started, and goes on.`)
      return
    }
    yield* discardWorktree(session)
    if (session.status === "active") yield* store.remove(id)
    else yield* notice(`Session ${shortId(id)} keeps the prompt, and "spex session resume ${shortId(id)}" delivers it.`)
  }).pipe(
    Effect.catchAll((error) => Effect.flatMap(Reporter, ({ notice }) => notice(`Could not clean up: ${error.message}`)))
  )

/** The record comes first and holds the prompt, so whatever a kill leaves can be found, resumed or closed. */
const createRecord = (
  draft: Session,
  prompt: Message,
  after: ReadonlyArray<SessionId>,
  maxActive: number | undefined,
  mayStart: boolean
) =>
  Effect.gen(function* () {
    if (mayStart && maxActive !== undefined) yield* lockSlots
    const isQueued = !mayStart || !(yield* hasFreeSlot(maxActive))
    const steps = together(
      promise(prompt),
      when(() => isQueued, amend({ queuedLaunch: { after } }), stand(queued()))
    )
    const created = steps(draft, draft.createdAt) ?? { session: draft, events: [] }
    yield* createClaiming(created)
    return created.session
  }).pipe(Effect.scoped)

/** Starts a session, or queues it if it has to wait for a slot or for another session. */
export const launch = Effect.fn("launch")(function* (request: LaunchRequest) {
  const [store, git, project, { progress, notice }] = yield* Effect.all([SessionStore, Git, Project, Reporter])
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
  const orders = yield* fieldsFor(request, { id, launcher: chosen, ...base }, config)
  const after = yield* sessionsToAwait(request)
  const mayStart = after.length === 0 && (yield* hasFreeSlot(config.maxActive))

  const ticket = yield* store.acquireTicket(id)
  const standingBy = mayStart && driver.standBy ? yield* driver.standBy({ ticket, reports: turnReports }) : null

  yield* progress(mayStart ? "Starting the agent" : "Queuing the task")
  const launcher = mayStart
    ? yield* driver.preflight(chosen)
    : { ...chosen, command: yield* (yield* Processes).resolve(chosen.command) }
  yield* (yield* HookPlane).install
  yield* pinSettings(config)
  for (const { detail, remedy } of yield* git.sandboxLimits) yield* notice(`${detail} ${remedy}`)

  const { ports, images } = yield* reserveFor(id, imageData, mayStart)
  const place = {
    ports,
    cwd: yield* startingFolder(worktreePath(project.stateDir, id), base.baseCommit),
    worktree: worktreePath(project.stateDir, id),
    branch: request.branch ?? branchName(config.branchPrefix ?? "spex", id, title),
    node: claim?.id ?? null
  }
  const draft = newSession({ id, title, launcher, origin: "dispatched", ...place, ...base, ...orders }, yield* now)
  const first = { id, text, images }
  const session = yield* createRecord(draft, first, after, config.maxActive, mayStart)
  // The supervisor is started last, so that it doesn't compete with the launch. It also fills the slot of a launch that
  // failed.
  yield* Effect.addFinalizer(() => Effect.flatMap(Supervisor, ({ ensure }) => ensure))
  if (session.status === "queued") return yield* freshView(session)

  yield* prepareWorktree(session, "new").pipe(
    Effect.zipRight(progress("Sending the prompt")),
    Effect.zipRight(standingBy ?? driver.start({ session, ticket, prompt: first, reports: turnReports })),
    Effect.onError((cause) => abandon(id, cause))
  )
  // The driver may have switched off something of the user's that it can't confine.
  for (const event of yield* store.timeline(id)) if (event.type === "notice" && event.text) yield* notice(event.text)
  const started = yield* freshView(yield* store.read(id))
  if (launchOneShot || started.liveness !== "offline") return started
  return yield* new PaneFailed({ sessionId: id, detail: "its interface ended at once" })
}, Effect.scoped)
