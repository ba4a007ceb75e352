import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { HookPlane, Reporter, SessionStore } from "../../services/index.ts"
import { refreshNotify } from "../helpers/config.ts"
import { listRecords } from "../helpers/damage.ts"
import { driverOf } from "../helpers/registry.ts"
import { freshView } from "../helpers/views.ts"
import { showSession } from "../observe/sessions.ts"
import { fencedResume } from "./helpers/fenced-resume.ts"
import { catchUp, openLine } from "./helpers/line.ts"

const deliverBacklog = Effect.fn("deliverBacklog")(function* (id: SessionId) {
  const { session, line } = yield* openLine(id)
  yield* catchUp(line, session)
  return yield* (yield* SessionStore).read(id)
}, Effect.scoped)

/** Brings a session back, and then gives the agent any message that was accepted for it but never saved. */
export const resume = Effect.fn("resume")(function* (id: SessionId) {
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
  const due = yield* Effect.filter((yield* listRecords).sessions, (session) =>
    Effect.map(driverOf(session), ({ capabilities }) => !session.stopped && capabilities.messages)
  )
  return yield* Effect.forEach(
    due,
    ({ id, title }) => Effect.map(Effect.either(resume(id)), (result) => ({ id, title, result })),
    {
      concurrency: 4
    }
  )
})
