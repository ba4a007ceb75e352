import { Effect } from "effect"
import { isUnstarted } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import { Locks, logFailure, SessionStore, SessionWork, Worktrees } from "../../../services/index.ts"
import { driverOf } from "../../harness/registry.ts"
import { callOff } from "../../records/steps.ts"
import { stopServerIfLast } from "../agent/on-server.ts"
import { discardWorktree } from "../worktree/prepare.ts"

/** Ends a reviewer and removes all that it had. It holds no work, so nothing is saved. The caller holds its ticket. */
export const removeReviewer = (reviewer: Session) =>
  Effect.gen(function* () {
    if (!isUnstarted(reviewer)) yield* (yield* driverOf(reviewer)).release(reviewer)
    yield* (yield* Worktrees).unlock(reviewer)
    yield* (yield* SessionWork).collect(reviewer).pipe(logFailure("Fetching a reviewer's branch"))
    yield* discardWorktree(reviewer)
    yield* (yield* SessionStore).remove(reviewer.id)
    yield* stopServerIfLast(reviewer)
  })

/** Ends the review that a session's record names, if it is still going on. */
export const dismissReviewerOf = ({ landing: { finishing } }: Session) =>
  Effect.gen(function* () {
    if (finishing?.outcome.kind !== "reviewing") return
    const id = finishing.outcome.reviewer
    yield* callOff(id)
    yield* (yield* Locks).acquireTicket(id)
    yield* Effect.flatMap((yield* SessionStore).read(id), removeReviewer)
  }).pipe(
    Effect.scoped,
    Effect.catchTag("UnknownSession", () => Effect.void),
    // The supervisor removes any reviewer that nobody waits for.
    logFailure("Ending a review")
  )
