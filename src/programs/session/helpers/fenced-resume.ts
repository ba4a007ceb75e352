import { Effect, type Scope } from "effect"
import { SessionStopped, StalePending } from "../../../domain/errors/index.ts"
import { withinDeadline } from "../../../domain/fence-deadline.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { together, unlessChanged } from "../../../domain/transition.ts"
import { Git, logFailure, Reporter, SessionStore, Unattended } from "../../../services/index.ts"
import { announce } from "../../helpers/record.ts"
import { controlOf, harnessOf } from "../../helpers/registry.ts"
import { ending } from "../../helpers/turn-outcome.ts"
import { migrateBetweenTurns } from "./migrate.ts"
import { restoreWorktree } from "./restore-worktree.ts"

/**
 * Either one write publishes the session as online, or its record is left exactly as it was. The conversation stays
 * loaded until `lasting` ends, for a message that is to follow.
 */
export const fencedResume = Effect.fn("fencedResume")(function* (id: SessionId, lasting: Scope.Scope) {
  const store = yield* SessionStore
  const control = yield* controlOf(yield* store.read(id))
  const ticket = yield* store.acquireTicket(id)
  if (yield* store.clearStalePending(ticket)) return yield* new StalePending({ sessionId: id })

  const original = yield* store.read(id)
  // Only a person undoes a stop.
  if (original.stopped && (yield* Unattended)) return yield* new SessionStopped({ sessionId: id })
  const bounded = withinDeadline(id)
  yield* restoreWorktree(original)
  yield* migrateBetweenTurns(original, control)
  const fence = yield* bounded(control.prepareResume(original, (yield* harnessOf(original)).resumeArg, lasting))
  const lastTurn = fence.ended === null ? [] : [unlessChanged(original, yield* ending(original, fence.ended))]

  yield* bounded(fence.prove)
  // The undo looks at the stored mark, not at the exit, so an interrupt just after the commit can't reverse it.
  // If the undo fails too, the mark stays hidden, and the next resume clears it.
  yield* Effect.addFinalizer(() => store.restoreIfPending(ticket).pipe(logFailure("Rolling back a resume")))
  yield* store.stage(ticket, fence.key)
  yield* bounded(fence.prove)
  const published = yield* store.publish(ticket, together(...lastTurn, fence.publication))

  if (fence.notice !== null) yield* (yield* Reporter).notice(fence.notice)
  return yield* announce(published)
}, Effect.scoped)

/** A session of an earlier release has to be migrated before its next turn, which takes a resume. */
export const resumeIfUnmigrated = (id: SessionId) =>
  Effect.gen(function* () {
    const session = yield* (yield* SessionStore).read(id)
    if (!session.stopped && (yield* (yield* Git).needsMigration(session))) yield* fencedResume(id, yield* Effect.scope)
  }).pipe(Effect.scoped)
