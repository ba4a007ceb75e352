import { Effect, type Scope } from "effect"
import { SessionStopped, StalePending } from "../../../domain/errors/index.ts"
import { withinDeadline } from "../../../domain/fence-deadline.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { markResumed } from "../../../domain/record/lifecycle.ts"
import type { Actor } from "../../../domain/record/standing.ts"
import { together, unlessChanged } from "../../../domain/record/transition.ts"
import { Locks, logFailure, Reporter, SessionStore, Worktrees } from "../../../services/index.ts"
import { controlOf, harnessOf } from "../../harness/registry.ts"
import { announce } from "../../records/change.ts"
import { ending } from "../../records/turn-outcome.ts"
import { restoreWorktree } from "../worktree/restore.ts"
import { migrateBetweenTurns } from "./migrate.ts"

/**
 * Either one write publishes the session as online, or its record is left exactly as it was. The conversation stays
 * loaded until `lasting` ends, for a message that is to follow.
 */
export const fencedResume = Effect.fn("fencedResume")(function* (id: SessionId, lasting: Scope.Scope, by: Actor) {
  const [store, locks] = yield* Effect.all([SessionStore, Locks])
  const control = yield* controlOf(yield* store.read(id))
  const ticket = yield* locks.acquireTicket(id)
  if (yield* store.clearStalePending(ticket)) return yield* new StalePending({ sessionId: id })

  const found = yield* store.read(id)
  // Only a person undoes a stop.
  if (found.state.stopped && by === "spex") return yield* new SessionStopped({ sessionId: id })
  const bounded = withinDeadline(id)
  yield* restoreWorktree(found, by)
  const original = yield* store.read(id)
  yield* migrateBetweenTurns(original, control)
  const fence = yield* bounded(control.prepareResume(original, (yield* harnessOf(original)).resumeArg, lasting))
  const lastTurn = fence.ended === null ? [] : [unlessChanged(original, yield* ending(original, fence.ended))]

  yield* bounded(fence.prove)
  // The undo looks at the stored mark, not at the exit, so an interrupt just after the commit can't reverse it.
  // If the undo fails too, the mark stays hidden, and the next resume clears it.
  yield* Effect.addFinalizer(() => store.restoreIfPending(ticket).pipe(logFailure("Rolling back a resume")))
  yield* store.stage(ticket, fence.key)
  yield* bounded(fence.prove)
  const online = fence.found === null ? [] : [markResumed(fence.found, fence.notice, by)]
  const published = yield* store.publish(ticket, together(...lastTurn, ...online))

  if (fence.notice !== null) yield* (yield* Reporter).notice(fence.notice)
  return yield* announce(published)
}, Effect.scoped)

/** A session of an earlier release has to be migrated before its next turn, which takes a resume. */
export const resumeIfUnmigrated = (id: SessionId, by: Actor) =>
  Effect.gen(function* () {
    const session = yield* (yield* SessionStore).read(id)
    if (!session.state.stopped && (yield* (yield* Worktrees).needsMigration(session)))
      yield* fencedResume(id, yield* Effect.scope, by)
  }).pipe(Effect.scoped)
