import { Effect } from "effect"
import { StalePending } from "../../domain/errors/index.ts"
import { HookPlane, Reporter, SessionStore } from "../../services/index.ts"
import { refreshNotify } from "../helpers/config.ts"
import { deliverBacklog } from "./deliver.ts"
import { fenceKey, proveFence, withinDeadline } from "../../harnesses/codex/fence.ts"
import { announce } from "../helpers/record.ts"
import { requireChannel } from "../helpers/registry.ts"
import { restoreWorktree, revive } from "./helpers/restore-worktree.ts"
import { sessionsOnServer } from "./server.ts"
import { freshView, showSession } from "../observe/sessions.ts"

/** Either one write publishes the session as online, or its record is left exactly as it was. */
const fencedResume = Effect.fn("fencedResume")(function* (id: string) {
  const store = yield* SessionStore
  const channel = yield* requireChannel(yield* store.read(id))
  const ticket = yield* store.acquireTicket(id)
  if (yield* store.clearStalePending(ticket)) return yield* new StalePending({ sessionId: id })

  const original = yield* Effect.tap(store.read(id), restoreWorktree)
  const bounded = withinDeadline(id)
  const { connection, claim, publication, restarted } = yield* bounded(revive(original, channel))
  const fence = yield* bounded(proveFence(connection, claim))
  // The undo looks at the stored mark, not at the exit, so an interrupt just after the commit can't reverse it.
  // If the undo fails too, the mark stays hidden, and the next resume clears it.
  yield* Effect.addFinalizer(() => Effect.ignore(store.restoreIfPending(ticket)))
  yield* store.stage(ticket, fenceKey(fence))
  yield* bounded(proveFence(connection, fence))
  const published = yield* store.publish(ticket, publication)

  if (restarted !== null) yield* (yield* Reporter).notice(restarted)
  return yield* announce(published)
}, Effect.scoped)

/** Brings a session back, and then gives the agent any message that was accepted for it but never saved. */
export const resume = Effect.fn("resume")(function* (id: string) {
  yield* (yield* HookPlane).install
  yield* refreshNotify
  const session = yield* fencedResume(id)
  if (session.outbox.length === 0) return yield* freshView(session)
  // The resume has been published, so a failure here is not its failure. What is owed stays in the outbox.
  const { notice } = yield* Reporter
  return yield* Effect.catchAll(Effect.flatMap(deliverBacklog(id), freshView), ({ message }) =>
    Effect.zipRight(
      notice(`The session resumed, but a message to it is still undelivered. ${message}`),
      showSession(id)
    )
  )
})

/** Resumes every session that nobody stopped, as after a reboot. One failure doesn't hold up the rest. */
export const resumeAll = Effect.gen(function* () {
  const due = yield* sessionsOnServer
  return yield* Effect.forEach(
    due,
    ({ id, title }) => Effect.map(Effect.either(resume(id)), (result) => ({ id, title, result })),
    {
      concurrency: 4
    }
  )
})
