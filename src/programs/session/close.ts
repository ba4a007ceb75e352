import { Effect } from "effect"
import { UnlandedWork } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/session.ts"
import { describeUnlanded } from "../../domain/work.ts"
import { Git, HookPlane, Reporter, type Rescued, SessionStore } from "../../services/index.ts"
import { finishLandingOf } from "../landing/helpers/landing-lock.ts"
import { replaceIfDamaged } from "./helpers/stand-in.ts"
import { stopAgent } from "./helpers/stop-agent.ts"

export interface Closed {
  readonly id: SessionId
  readonly closed: true
  readonly rescued: ReadonlyArray<Rescued>
  /** The folder that now has the ignored files which the worker made or changed. */
  readonly kept: string | null
}

const saveAndRemoveWorktree = Effect.fn("saveAndRemoveWorktree")(function* (session: Session, force: boolean) {
  const git = yield* Git
  const checkedWork = Effect.tap(git.work(session), (work) => {
    const unlanded = describeUnlanded(work)
    return unlanded === null || force ? Effect.void : new UnlandedWork({ sessionId: session.id, work: unlanded })
  })
  yield* git.requireOurs(session)
  // Once so that a refusal disturbs nothing, and again when the worker can no longer write.
  if (!force) yield* checkedWork
  yield* stopAgent(session)
  yield* git.migrate(session)
  const work = yield* checkedWork
  const rescued = yield* git.rescue(session, describeUnlanded(work) !== null)
  const kept = yield* git.keepIgnoredWork(session)
  const { progress, notice } = yield* Reporter
  yield* progress("Removing the worktree")
  const { isBranchKept, leftOver } = yield* git.removeWorktree(session, work.head)
  if (isBranchKept)
    yield* notice(`The branch ${session.branch} stays: you have it checked out, or have committed on it.`)
  if (leftOver !== null)
    yield* notice(`Something is still writing in ${leftOver}. Delete that folder once it has ended.`)
  return { rescued, kept }
})

/** The record goes last, so that a close that was killed can be run again. The caller holds the ticket. */
export const closeHeld = Effect.fn("closeHeld")(function* (id: SessionId, force: boolean) {
  const store = yield* SessionStore
  if (force) yield* replaceIfDamaged(id)
  yield* finishLandingOf(id)
  const session = yield* store.read(id)
  const saved =
    session.origin === "dispatched"
      ? yield* saveAndRemoveWorktree(session, force)
      : yield* Effect.as((yield* HookPlane).retract(session), { rescued: [], kept: null })
  yield* store.remove(id)
  return { id, closed: true, ...saved } satisfies Closed
})

/** Removes a session. Work that hasn't landed stops it, or with `force` is first saved under `refs/spex/`. */
export const close = Effect.fn("close")(function* (id: SessionId, force: boolean) {
  yield* (yield* SessionStore).acquireTicket(id)
  return yield* closeHeld(id, force)
}, Effect.scoped)
