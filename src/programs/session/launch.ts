import { Cause, Effect, Option } from "effect"
import type { SpexError } from "../../domain/errors/index.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { branchName, headline, shortId } from "../../domain/naming.ts"
import { promise } from "../../domain/outbox.ts"
import { newSession, type Session } from "../../domain/session.ts"
import { withSpec } from "../../domain/spec-text.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import { Git, HookPlane, Processes, Project, Reporter, SessionStore } from "../../services/index.ts"
import { loadConfig, pinNotify } from "../helpers/config.ts"
import { resolveLauncher } from "../helpers/launchers.ts"
import { now } from "../helpers/record.ts"
import { harnessNamed } from "../helpers/registry.ts"
import { freshView } from "../observe/sessions.ts"
import { claimIn, createClaiming } from "../specs/helpers/claim.ts"
import { requireInitialised } from "../setup/helpers/manifest.ts"
import { reportOutcome } from "../helpers/turn-outcome.ts"
import { discardWorktree, prepareWorktree } from "./helpers/worktree.ts"

export interface LaunchRequest {
  readonly prompt: string
  readonly launcher?: string | undefined
  readonly title?: string | undefined
  readonly base?: string | undefined
}

/** The short id names a worktree and a folder of refs, so it has to be unique too. */
const freshId = Effect.gen(function* () {
  const taken = new Set((yield* (yield* SessionStore).ids).map(shortId))
  return yield* Effect.repeat((yield* Processes).newId, { while: (id) => taken.has(shortId(id)) })
})

/**
 * A launch process that exits non-zero leaves an `error` record, which still holds the prompt. If the prompt was never
 * sent, the worktree and branch go; after any other failure at that stage, so does the record.
 */
const abandon = (id: string, cause: Cause.Cause<SpexError>) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const exit = Option.filter(Cause.failureOption(cause), ({ _tag }) => _tag === "LaunchFailed")
    if (Option.isSome(exit)) yield* reportOutcome(id, { kind: "failed", detail: exit.value.summary })
    const session = yield* store.read(id)
    if (session.outbox[0]?.state !== "queued") {
      if (Cause.isInterruptedOnly(cause))
        yield* (yield* Reporter).notice(`Session ${shortId(id)} had already started, and goes on.`)
      return
    }
    yield* discardWorktree(session)
    if (Option.isNone(exit)) yield* store.remove(id)
  }).pipe(
    Effect.catchAll((error) => Effect.flatMap(Reporter, ({ notice }) => notice(`Could not clean up: ${error.message}`)))
  )

export const launch = Effect.fn("launch")(function* (request: LaunchRequest) {
  const [store, git, project, { progress, notice }] = yield* Effect.all([SessionStore, Git, Project, Reporter])
  const prompt = yield* checkText("prompt", request.prompt, limits.messageCharacters)
  const title =
    request.title === undefined ? headline(prompt) : yield* checkText("title", request.title, limits.titleCharacters)
  const config = yield* loadConfig
  const chosen = yield* resolveLauncher(config, request.launcher)
  const { runtime, surface } = yield* harnessNamed(chosen.harness)
  yield* requireInitialised(surface.id)
  const tree = project.inSessionTree ? project.root : project.tree
  const base = yield* git.resolveBase(tree, request.base ?? null)
  const claim = yield* claimIn(prompt, request.base === undefined ? { tree } : { commit: base.baseCommit })
  const text = claim === null ? prompt : withSpec(prompt, claim, limits.messageCharacters)

  yield* progress("Starting the agent")
  const launcher = yield* runtime.preflight(chosen)
  yield* (yield* HookPlane).install
  yield* pinNotify(config)
  for (const { detail, remedy } of yield* git.sandboxLimits) yield* notice(`${detail} ${remedy}`)

  const id = yield* freshId
  const ticket = yield* store.acquireTicket(id)
  const place = {
    worktree: worktreePath(project.stateDir, id),
    branch: branchName(config.branchPrefix ?? "spex", id, title),
    node: claim?.id ?? null
  }
  const draft: Session = newSession({ id, title, launcher, origin: "dispatched", ...place, ...base }, yield* now)
  // The record comes first and holds the prompt, so whatever a kill leaves can be found, resumed or closed.
  const created = promise({ id, text })(draft, draft.createdAt) ?? { session: draft, events: [] }
  yield* createClaiming(created)

  yield* prepareWorktree(created.session).pipe(
    Effect.zipRight(progress("Sending the prompt")),
    Effect.zipRight(runtime.start(created.session, ticket, text)),
    Effect.onError((cause) => abandon(id, cause))
  )
  return yield* freshView(yield* store.read(id))
}, Effect.scoped)
