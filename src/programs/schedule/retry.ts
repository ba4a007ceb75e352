import { Effect } from "effect"
import { NothingToRetry, SessionStopped } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { inTurn } from "../../domain/lifecycle.ts"
import { isUnstarted, isWaiting } from "../../domain/pending-work.ts"
import { requeue } from "../../domain/retry.ts"
import type { Session } from "../../domain/session.ts"
import { type Transition, when } from "../../domain/transition.ts"
import { HookPlane, SessionStore, Supervisor } from "../../services/index.ts"
import { listRecords } from "../helpers/damage.ts"
import { change } from "../helpers/record.ts"
import { controlOf, driverOf } from "../helpers/registry.ts"
import { freshView } from "../helpers/views.ts"
import { reconcile } from "../observe/helpers/reconcile.ts"
import { showSession } from "../observe/sessions.ts"
import { attending } from "./helpers/attend.ts"

const hasFailed = (session: Session) =>
  !session.stopped && (session.status === "error" || (isWaiting(session) && Boolean(session.failure?.retryAt)))

const putInLine = (id: SessionId, may: (session: Session) => boolean, attend: Transition) =>
  Effect.flatMap(change(id, when(may, attend, requeue)), freshView)

const startSupervisor = Effect.gen(function* () {
  yield* (yield* HookPlane).install
  yield* (yield* Supervisor).ensure
})

/** Continues a failed session as soon as there is a slot. It also starts one that was to follow work which never landed. */
export const retry = Effect.fn("retry")(function* (id: SessionId) {
  const { status, stopped } = yield* showSession(id)
  const session = yield* (yield* SessionStore).read(id)
  const may = (one: Session) => hasFailed(one) || (isUnstarted(one) && !one.stopped && !inTurn(one))
  if (!isUnstarted(session)) yield* controlOf(session)
  if (stopped) return yield* new SessionStopped({ sessionId: id })
  if (!may(session)) return yield* new NothingToRetry({ sessionId: id, status })
  return yield* Effect.zipLeft(putInLine(id, may, yield* attending), startSupervisor)
})

/** Retries every failed session that can be continued, and lifts a pause of the queue. */
export const retryAll = Effect.gen(function* () {
  yield* reconcile((yield* listRecords).sessions.filter(inTurn))
  const { sessions } = yield* listRecords
  const attend = yield* attending
  const due = yield* Effect.filter(sessions.filter(hasFailed), (session) =>
    Effect.map(driverOf(session), ({ capabilities }) => capabilities.messages || isUnstarted(session))
  )
  // The other sessions get today's configuration first, before the pause is lifted and they can start.
  const others = sessions.filter((one) => !due.includes(one) && (isWaiting(one) || one.failure !== null))
  yield* Effect.forEach([...others.filter(isWaiting), ...others.filter((one) => !isWaiting(one))], ({ id }) =>
    change(id, attend)
  )
  return yield* Effect.zipLeft(
    Effect.forEach(due, ({ id }) => putInLine(id, hasFailed, attend)),
    startSupervisor
  )
})
