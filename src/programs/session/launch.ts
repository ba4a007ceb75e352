import { Cause, Effect } from "effect"
import { PaneFailed } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { branchName, headline, shortId } from "../../domain/naming.ts"
import { firstPrompt, promise } from "../../domain/outbox.ts"
import { newSession, type Session } from "../../domain/session.ts"
import { withSpec } from "../../domain/spec-text.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import { Git, HookPlane, Processes, Project, Reporter, SessionStore } from "../../services/index.ts"
import { loadConfig, pinNotify } from "../helpers/config.ts"
import { resolveLauncher } from "../helpers/launchers.ts"
import { now } from "../helpers/record.ts"
import { harnessNamed } from "../helpers/registry.ts"
import { turnReports } from "../helpers/turn-state.ts"
import { freshView } from "../helpers/views.ts"
import { requireInitialised } from "../setup/helpers/manifest.ts"
import { claimIn, createClaiming } from "../specs/helpers/claim.ts"
import { chooseBase, reserveBranch } from "./helpers/base.ts"
import { readImages } from "./helpers/images.ts"
import { type LaunchOptions, reserveFor, startingFolder, withOverrides } from "./helpers/launch-options.ts"
import { discardWorktree, prepareWorktree } from "./helpers/worktree.ts"

export interface LaunchRequest extends LaunchOptions {
  readonly prompt: string
  readonly launcher?: string | undefined
  readonly title?: string | undefined
  /** A branch, a remote's branch, a commit, or a session to stack on. */
  readonly base?: string | undefined
  /** The name of its new branch. */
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

  yield* progress("Starting the agent")
  const launcher = yield* driver.preflight(chosen)
  yield* (yield* HookPlane).install
  yield* pinNotify(config)
  for (const { detail, remedy } of yield* git.sandboxLimits) yield* notice(`${detail} ${remedy}`)

  const id = yield* freshId
  const ticket = yield* store.acquireTicket(id)
  const { ports, images } = yield* reserveFor(id, imageData)
  const place = {
    ports,
    cwd: yield* startingFolder(worktreePath(project.stateDir, id), base.baseCommit),
    worktree: worktreePath(project.stateDir, id),
    branch: request.branch ?? branchName(config.branchPrefix ?? "spex", id, title),
    node: claim?.id ?? null
  }
  const draft: Session = newSession({ id, title, launcher, origin: "dispatched", ...place, ...base }, yield* now)
  // The record comes first and holds the prompt, so whatever a kill leaves can be found, resumed or closed.
  const created = promise({ id, text, images })(draft, draft.createdAt) ?? { session: draft, events: [] }
  yield* createClaiming(created)

  yield* prepareWorktree(created.session).pipe(
    Effect.zipRight(progress("Sending the prompt")),
    Effect.zipRight(
      driver.start({ session: created.session, ticket, prompt: { id, text, images }, reports: turnReports })
    ),
    Effect.onError((cause) => abandon(id, cause))
  )
  const started = yield* freshView(yield* store.read(id))
  if (launchOneShot || started.liveness !== "offline") return started
  return yield* new PaneFailed({ sessionId: id, detail: "its interface ended at once" })
}, Effect.scoped)
