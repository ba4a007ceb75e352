import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { markResumed } from "../../domain/record/lifecycle.ts"
import { inTurn, isUnstarted, stands } from "../../domain/record/pending-work.ts"
import { requeue } from "../../domain/record/retry.ts"
import { isListed } from "../../domain/record/reviewing.ts"
import { when } from "../../domain/record/transition.ts"
import { HookPlane, Locks, Reporter, SessionStore, Supervisor } from "../../services/index.ts"
import { driverOf } from "../harness/registry.ts"
import { showSession } from "../observe/sessions.ts"
import { change, summonSupervisor } from "../records/change.ts"
import { listRecords } from "../records/damage.ts"
import { freshView } from "../records/views.ts"
import { fencedResume } from "./agent/fenced-resume.ts"
import { catchUp, openLine } from "./agent/line.ts"
import { stepIn, steppingIn } from "./step-in.ts"

const deliverBacklog = Effect.fn("deliverBacklog")(function* (id: SessionId) {
  const { session, line } = yield* openLine(id)
  yield* catchUp(line, session)
  return yield* (yield* SessionStore).read(id)
}, Effect.scoped)

/** A session that has not started needs only its place in the queue. Null for any other. */
const backInLine = (id: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    if (!isUnstarted(yield* store.read(id))) return null
    const unstop = when(({ state: { stopped } }) => stopped, markResumed({}, null, "user"))
    // An unstarted session that reads `active` is being started at this moment, or the supervisor will queue it again.
    const steps = when((session) => isUnstarted(session) && !inTurn(session), unstop, yield* steppingIn, requeue)
    return yield* Effect.tap(change(id, steps), summonSupervisor)
  })

/** Brings a session back, and then gives the agent any message that was accepted for it but never saved. */
export const resume = Effect.fn("resume")(function* (id: SessionId) {
  yield* (yield* HookPlane).install
  const inLine = yield* backInLine(id)
  if (inLine !== null) return yield* freshView(inLine)
  yield* fencedResume(id, yield* Effect.scope, "user")
  const session = yield* Effect.tap(stepIn(id), summonSupervisor)
  // A queued session's waiting messages go out when it gets a slot.
  if (session.agent.outbox.length === 0 || stands(session, "queued")) return yield* freshView(session)
  // The resume has been published, so a failed delivery doesn't fail it. The undelivered messages stay in the outbox.
  const { notice } = yield* Reporter
  return yield* Effect.catchAll(Effect.flatMap(deliverBacklog(id), freshView), ({ message }) =>
    Effect.zipRight(
      notice(`The session resumed, but a message to it is still undelivered. ${message}`),
      showSession(id)
    )
  )
}, Effect.scoped)

/** A `server stop` waits for this, or the next session to be resumed would start the server again. */
export const lockResumeAll = Effect.flatMap(Locks, (locks) => locks.lock("resume-all", "5 minutes"))

/** Resumes every session that nobody stopped, and restarts the queue, as after a reboot. One failure doesn't hold up the rest. */
export const resumeAll = Effect.gen(function* () {
  yield* lockResumeAll
  const due = yield* Effect.filter((yield* listRecords).sessions.filter(isListed), (session) =>
    Effect.map(
      driverOf(session),
      ({ capabilities }) =>
        // A task that has dropped out of the queue is a person's to decide on.
        !session.state.stopped && (isUnstarted(session) ? !stands(session, "asking") : capabilities.messages)
    )
  )
  yield* Effect.addFinalizer(() => Effect.flatMap(Supervisor, ({ ensure }) => ensure))
  return yield* Effect.forEach(
    due,
    ({ id, title }) => Effect.map(Effect.either(resume(id)), (result) => ({ id, title, result })),
    {
      concurrency: 4
    }
  )
}).pipe(Effect.scoped)
