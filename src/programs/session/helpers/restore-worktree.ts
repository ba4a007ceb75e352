import { Effect } from "effect"
import { firstPrompt } from "../../../domain/outbox.ts"
import type { Session } from "../../../domain/session.ts"
import { Files, Git, logFailure, Reporter } from "../../../services/index.ts"
import { discardWorktree, isPrepared, prepareWorktree, wasPrepared } from "./worktree.ts"

/**
 * Makes the worktree again from the session's branch. The worktree may have been deleted by hand, removed by a launch
 * that failed before its prompt was sent, or left half made by a launch that was killed.
 */
export const restoreWorktree = (session: Session) =>
  Effect.gen(function* () {
    const [git, files, { notice }] = yield* Effect.all([Git, Files, Reporter])
    if (yield* isPrepared(session)) return
    const isUnstarted = firstPrompt(session)?.state === "queued"
    const isThere = yield* files.exists(session.worktree)
    if (isThere && !isUnstarted && (yield* wasPrepared(session))) return
    yield* git.requireOurs(session)
    yield* git.unlock(session)
    yield* git.migrate(session)
    // The user may have worked in what is left of the worktree.
    const work = yield* git.work(session)
    for (const { ref } of yield* git.rescue(session, work.uncommitted.length > 0)) {
      yield* notice(`What its old worktree held outside the branch is saved at ${ref}.`)
    }
    const isUntouched = isUnstarted && work.ahead === 0
    yield* Effect.tapError(prepareWorktree(session, isUntouched ? "waited" : "again"), () =>
      isUntouched ? discardWorktree(session).pipe(logFailure("Removing a half-made worktree")) : Effect.void
    )
    if (!isUnstarted) yield* notice(`Its worktree was gone, and has been made again from ${session.branch}.`)
  })
