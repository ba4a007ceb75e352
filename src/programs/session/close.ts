import { Effect, Schema } from "effect"
import { withRestoreCommands } from "../../domain/closing.ts"
import { switchOption } from "../../domain/command.ts"
import { UnlandedWork } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { named } from "../../domain/record/phase-text.ts"
import type { Session } from "../../domain/record/session.ts"
import { isWorking } from "../../domain/record/view.ts"
import { describeUnlanded } from "../../domain/work.ts"
import {
  HookPlane,
  Locks,
  Project,
  Reporter,
  type Rescued,
  SavedWork,
  SessionStore,
  SessionWork,
  Supervisor,
  Worktrees
} from "../../services/index.ts"
import { disarm } from "../landed/forge.ts"
import { finishKilledLanding } from "../landed/landing-lock.ts"
import { moveStacked, withLatestLanding } from "../landed/record.ts"
import { listSessions } from "../observe/sessions.ts"
import { callOff } from "../records/steps.ts"
import { stopServerIfLast } from "./agent/on-server.ts"
import { stopAgent } from "./agent/stop-agent.ts"
import { archiveSession } from "./closing/archive.ts"
import { dismissReviewerOf } from "./closing/reviewer.ts"
import { replaceIfDamaged } from "./closing/substitute.ts"
import { removeWorktree } from "./worktree/prepare.ts"

export interface Closed {
  readonly id: SessionId
  readonly closed: true
  /** The saved refs, each with a shell command that gets its work back. */
  readonly rescued: ReadonlyArray<Rescued & { readonly restore: string }>
  /** The folder that now has the ignored files which the worker made or changed. */
  readonly kept: string | null
}

const saveAndRemoveWorktree = Effect.fn("saveAndRemoveWorktree")(function* (session: Session, force: boolean) {
  const [sessionWork, worktrees, savedWork] = yield* Effect.all([SessionWork, Worktrees, SavedWork])
  const checkedWork = Effect.tap(sessionWork.work(session), (work) => {
    const unlanded = describeUnlanded(work)
    return unlanded === null || force ? Effect.void : new UnlandedWork({ sessionId: session.id, work: unlanded })
  })
  // The work is checked twice: now, so that a refusal disturbs nothing, and again when the worker can no longer write.
  if (!force) yield* checkedWork
  yield* disarm(session)
  yield* stopAgent(session, "user")
  yield* worktrees.unlock(session)
  yield* worktrees.migrate(session)
  const work = yield* checkedWork
  const rescued = yield* savedWork.rescue(session, describeUnlanded(work) !== null)
  const kept = yield* savedWork.keepIgnoredWork(session)
  const landed = work.landed
    ? session.landing.landed?.head === work.head
      ? session.landing.landed.commit
      : work.head
    : null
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
    const { head = null, commit = null } = session.landing.landed ?? {}
    const saved = yield* archiveSession(session.id, { head, landed: commit, rescued: [], kept: null })
    yield* (yield* HookPlane).retract(session)
    return saved
  })

/** The record goes last, so that a close that was killed can be run again. The caller holds the ticket. */
export const closeHeld = Effect.fn("closeHeld")(function* (id: SessionId, force: boolean) {
  const store = yield* SessionStore
  if (force) yield* replaceIfDamaged(id)
  yield* finishKilledLanding("user")
  const open = yield* store.read(id)
  if (open.origin === "dispatched") yield* (yield* Worktrees).requireOurs(open)
  const session = yield* withLatestLanding(open)
  const { rescued, kept, landed } =
    session.origin === "dispatched" ? yield* saveAndRemoveWorktree(session, force) : yield* letGo(session)
  const waiting =
    landed === null ? (yield* store.list).sessions.filter(({ instructions }) => instructions.after.includes(id)) : []
  yield* store.remove(id)
  for (const { id: other, title } of waiting)
    yield* (yield* Reporter).notice(
      `${named(other, title)} was to start after it, and now asks whether to start anyway.`
    )
  yield* dismissReviewerOf(session)
  yield* stopServerIfLast(session)
  yield* (yield* Supervisor).wake
  const { root } = yield* Project
  return { id, closed: true, rescued: withRestoreCommands(root, id, rescued), kept } satisfies Closed
})

export const CloseOptions = Schema.Struct({
  force: switchOption("--force", "save unlanded work under refs/spex/ instead of refusing")
})

/** The open sessions whose work has all landed, and that have nothing more under way. */
export const landedSessions = Effect.map(listSessions({ status: ["landed"] }), ({ sessions }) =>
  sessions.filter((one) => one.origin === "dispatched" && !isWorking(one))
)

/** Removes a session, and leaves its archive. Work that hasn't landed stops it, or with `force` is first saved under `refs/spex/`. */
export const close = Effect.fn("close")(function* (id: SessionId, force: boolean) {
  // Work that is being checked or landed is refused without `force`, and a refusal disturbs nothing.
  yield* callOff(id, ({ state }) => force || state.step?.name === "preparing")
  yield* (yield* Locks).acquireTicket(id)
  return yield* closeHeld(id, force)
}, Effect.scoped)
