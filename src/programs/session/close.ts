import { Effect } from "effect"
import { withRestoreCommands } from "../../domain/closing.ts"
import { UnlandedWork } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/session.ts"
import { describeUnlanded } from "../../domain/work.ts"
import {
  Git,
  HookPlane,
  logFailure,
  Project,
  Reporter,
  type Rescued,
  SessionStore,
  Supervisor
} from "../../services/index.ts"
import { refreshPullRequest } from "../landing/helpers/forge.ts"
import { moveStacked, withLandings } from "../landing/helpers/landed.ts"
import { finishLandingOf } from "../landing/helpers/landing-lock.ts"
import { archiveSession } from "./helpers/archive.ts"
import { replaceIfDamaged } from "./helpers/stand-in.ts"
import { stopAgent } from "./helpers/stop-agent.ts"
import { removeWorktree } from "./helpers/worktree.ts"

export interface Closed {
  readonly id: SessionId
  readonly closed: true
  /** The saved refs, each with a shell command that gets its work back. */
  readonly rescued: ReadonlyArray<Rescued & { readonly restore: string }>
  /** The folder that now has the ignored files which the worker made or changed. */
  readonly kept: string | null
}

const saveAndRemoveWorktree = Effect.fn("saveAndRemoveWorktree")(function* (session: Session, force: boolean) {
  const git = yield* Git
  const checkedWork = Effect.tap(git.work(session), (work) => {
    const unlanded = describeUnlanded(work)
    return unlanded === null || force ? Effect.void : new UnlandedWork({ sessionId: session.id, work: unlanded })
  })
  // The work is checked twice: now, so that a refusal disturbs nothing, and again when the worker can no longer write.
  if (!force) yield* checkedWork
  yield* stopAgent(session)
  yield* git.unlock(session)
  yield* git.migrate(session)
  const work = yield* checkedWork
  const rescued = yield* git.rescue(session, describeUnlanded(work) !== null)
  const kept = yield* git.keepIgnoredWork(session)
  const landed = work.landed ? (session.landed?.head === work.head ? session.landed.commit : work.head) : null
  const saved = yield* archiveSession(session.id, { head: work.head, landed, rescued, kept })
  const { progress, notice } = yield* Reporter
  yield* moveStacked(session)
  yield* progress("Removing the worktree")
  const { isBranchKept, leftOver } = yield* removeWorktree(session, work.head)
  if (isBranchKept)
    yield* notice(`The branch ${session.branch} stays: you have it checked out, or have committed on it.`)
  if (leftOver !== null)
    yield* notice(`Something is still writing in ${leftOver}. Delete that folder once it has ended.`)
  return saved
})

/** spex owns neither the tree nor the branch of a self-started session, so there is nothing of them to save. */
const letGo = (session: Session) =>
  Effect.gen(function* () {
    const { head = null, commit = null } = session.landed ?? {}
    const saved = yield* archiveSession(session.id, { head, landed: commit, rescued: [], kept: null })
    yield* (yield* HookPlane).retract(session)
    return saved
  })

/** If reviewers changed the work before they squashed it, only the forge can say that it has landed. */
const withLatestLanding = (session: Session) =>
  Effect.gen(function* () {
    if (session.origin !== "dispatched") return session
    yield* (yield* Git).requireOurs(session)
    if (session.pullRequest?.state === "open") {
      yield* refreshPullRequest(session).pipe(Effect.timeout("15 seconds"), logFailure("Reading a pull request"))
    }
    return yield* withLandings(session.id)
  })

/** The record goes last, so that a close that was killed can be run again. The caller holds the ticket. */
export const closeHeld = Effect.fn("closeHeld")(function* (id: SessionId, force: boolean) {
  const store = yield* SessionStore
  if (force) yield* replaceIfDamaged(id)
  yield* finishLandingOf(id)
  const session = yield* withLatestLanding(yield* store.read(id))
  const { rescued, kept } =
    session.origin === "dispatched" ? yield* saveAndRemoveWorktree(session, force) : yield* letGo(session)
  yield* store.remove(id)
  yield* (yield* Supervisor).wake
  const { root } = yield* Project
  return { id, closed: true, rescued: withRestoreCommands(root, id, rescued), kept } satisfies Closed
})

/** Removes a session, and leaves its archive. Work that hasn't landed stops it, or with `force` is first saved under `refs/spex/`. */
export const close = Effect.fn("close")(function* (id: SessionId, force: boolean) {
  yield* (yield* SessionStore).acquireTicket(id)
  return yield* closeHeld(id, force)
}, Effect.scoped)
