import { Effect } from "effect"
import { firstPrompt } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { Actor } from "../../../domain/record/standing.ts"
import { beginStep } from "../../../domain/record/steps.ts"
import { Files, logFailure, Reporter, SavedWork, SessionWork, Worktrees } from "../../../services/index.ts"
import { change } from "../../records/change.ts"
import { endStepWithScope, stepOwner, unlessCalledOff } from "../../records/steps.ts"
import { discardWorktree, isPrepared, prepareWorktree, wasPrepared } from "./prepare.ts"

/**
 * Makes the worktree again from the session's branch. The worktree may have been deleted by hand, removed by a launch
 * that failed before its prompt was sent, or left half made by a launch that was killed.
 */
export const restoreWorktree = (session: Session, by: Actor) =>
  Effect.gen(function* () {
    const [worktrees, sessionWork, savedWork, files, { notice }] = yield* Effect.all([
      Worktrees,
      SessionWork,
      SavedWork,
      Files,
      Reporter
    ])
    if (yield* isPrepared(session)) return
    const isUnstarted = firstPrompt(session)?.state === "queued"
    const isThere = yield* files.exists(session.worktree)
    if (isThere && !isUnstarted && (yield* wasPrepared(session))) return
    yield* worktrees.requireOurs(session)
    yield* worktrees.unlock(session)
    yield* worktrees.migrate(session)
    // The user may have worked in what is left of the worktree.
    const work = yield* sessionWork.work(session)
    for (const { ref } of yield* savedWork.rescue(session, work.uncommitted.length > 0)) {
      yield* notice(`What its old worktree held outside the branch is saved at ${ref}.`)
    }
    const isUntouched = isUnstarted && work.ahead === 0
    const owner = yield* stepOwner(by)
    yield* endStepWithScope(session.id, owner)
    yield* change(session.id, beginStep({ ...owner, name: "preparing" }))
    const prepare = prepareWorktree(session, isUntouched ? "waited" : "again", by)
    yield* Effect.tapError(unlessCalledOff([session.id], owner, "preparing")(prepare), () =>
      isUntouched ? discardWorktree(session).pipe(logFailure("Removing a half-made worktree")) : Effect.void
    )
    if (!isUnstarted) yield* notice(`Its worktree was gone, and has been made again from ${session.branch}.`)
  }).pipe(Effect.scoped)
