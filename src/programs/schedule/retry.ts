import { Effect, Schema } from "effect"
import { textOption } from "../../domain/command.ts"
import { NothingToRetry, SessionStopped } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { finishAfresh } from "../../domain/record/finishing.ts"
import { inTurn, isUnstarted, isWaiting, outcomeOf, stands } from "../../domain/record/pending-work.ts"
import { requeue } from "../../domain/record/retry.ts"
import { isListed } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Transition } from "../../domain/record/transition.ts"
import { together, when } from "../../domain/record/transition.ts"
import { HookPlane, SessionStore, Supervisor } from "../../services/index.ts"
import { launcherForLater } from "../config/launchers.ts"
import { loadConfig } from "../config/load.ts"
import { controlOf, driverOf } from "../harness/registry.ts"
import { reconcile } from "../observe/reconcile.ts"
import { showSession } from "../observe/sessions.ts"
import { forgetBaseFailures } from "../records/base-results.ts"
import { change } from "../records/change.ts"
import { listRecords } from "../records/damage.ts"
import { callOff } from "../records/steps.ts"
import { freshView } from "../records/views.ts"
import { handOver } from "../session/hand-over.ts"
import { stepIn, steppingIn } from "../session/step-in.ts"

const hasFailed = (session: Session) =>
  !session.state.stopped &&
  (stands(session, "failed") || (isWaiting(session) && Boolean(session.queue.failure?.retryAt)))

/** Its work waits or can't land. `orByWorkersFault` takes in work that has been sent back as often as it may. */
const isStuckLanding = (session: Session, orByWorkersFault: boolean) => {
  const outcome = outcomeOf(session)
  if (session.state.stopped || !stands(session, "done")) return false
  if (outcome?.kind === "blocked") return orByWorkersFault || !outcome.isWorkersFault
  return outcome?.kind === "baseFails" || outcome?.kind === "delayed"
}

const tryAgain = (
  id: SessionId,
  mayRunTurn: (session: Session) => boolean,
  orByWorkersFault: boolean,
  afresh: Transition
) =>
  Effect.flatMap(
    change(
      id,
      together(
        when(mayRunTurn, afresh, requeue),
        when((session) => isStuckLanding(session, orByWorkersFault), afresh, finishAfresh)
      )
    ),
    freshView
  )

export const RetryOptions = Schema.Struct({
  launcher: textOption("--launcher <launcher>", "hand it to this agent, with its task, notes, commits and loose files")
})
export type RetryOptions = typeof RetryOptions.Type

const startSupervisor = Effect.gen(function* () {
  yield* (yield* HookPlane).install
  yield* (yield* Supervisor).ensure
})

/**
 * Continues a failed session as soon as there is a slot, or puts work that could not land back in line. It also starts a
 * session that was to follow work which never landed.
 */
export const retry = Effect.fn("retry")(function* (id: SessionId, { launcher }: RetryOptions = {}) {
  const { status, stopped } = yield* showSession(id)
  if (launcher !== undefined) {
    yield* callOff(id, ({ state }) => state.step?.name !== "preparing")
    yield* handOver(id, yield* launcherForLater(yield* loadConfig, launcher), "user")
    return yield* Effect.zipLeft(Effect.flatMap(stepIn(id), freshView), startSupervisor)
  }
  const session = yield* (yield* SessionStore).read(id)
  const may = (one: Session) => hasFailed(one) || (isUnstarted(one) && !one.state.stopped && !inTurn(one))
  const isLanding = isStuckLanding(session, true)
  if (!isUnstarted(session) && !isLanding) yield* controlOf(session)
  if (stopped) return yield* new SessionStopped({ sessionId: id })
  if (!may(session) && !isLanding) return yield* new NothingToRetry({ sessionId: id, status })
  if (isLanding) yield* forgetBaseFailures
  return yield* Effect.zipLeft(tryAgain(id, may, true, yield* steppingIn), startSupervisor)
})

/** Retries every failed session that can be continued, and all work that is stuck through no fault of its own. It lifts a pause. */
export const retryAll = Effect.gen(function* () {
  yield* reconcile((yield* listRecords).sessions.filter(inTurn))
  const sessions = (yield* listRecords).sessions.filter(isListed)
  const afresh = yield* steppingIn
  const due = yield* Effect.filter(sessions, (session) =>
    Effect.map(
      driverOf(session),
      ({ capabilities }) =>
        isStuckLanding(session, false) || (hasFailed(session) && (capabilities.messages || isUnstarted(session)))
    )
  )
  // The other sessions get today's configuration first, before the pause is lifted and they can start.
  const others = sessions.filter((one) => !due.includes(one) && (isWaiting(one) || one.queue.failure !== null))
  yield* Effect.forEach([...others.filter(isWaiting), ...others.filter((one) => !isWaiting(one))], ({ id }) =>
    change(id, afresh)
  )
  yield* forgetBaseFailures
  return yield* Effect.zipLeft(
    Effect.forEach(due, ({ id }) => tryAgain(id, hasFailed, false, afresh)),
    startSupervisor
  )
})
