/**
 * The supervisor: it starts what is queued, retries, finishes work, and follows running turns. All that it knows is in
 * the store, so another can take over at any moment. No gate depends on it.
 */

import { Effect, Queue } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { holdsSlot, isFinishDue, isWaiting } from "../../domain/pending-work.ts"
import { planQueue, type QueuePlan } from "../../domain/queue.ts"
import type { Session } from "../../domain/session.ts"
import { logFailure, logFailureAs, SessionStore, Supervisor, Unattended } from "../../services/index.ts"
import { listRecords } from "../helpers/damage.ts"
import { queuePause, queueSettings } from "../helpers/queue-files.ts"
import { notify, now } from "../helpers/record.ts"
import { makeDependencyCheck } from "./helpers/dependencies.ts"
import { finish } from "./helpers/finish.ts"
import { makeJobs } from "./helpers/jobs.ts"
import { takeNextTurn } from "./helpers/next-turn.ts"
import { lockSlots } from "./helpers/slots.ts"
import { longestSleepMs, watchTurn } from "./helpers/watch-turn.ts"

const records = Effect.map(listRecords, ({ sessions }) => sessions)

const planFor = (sessions: ReadonlyArray<Session>, starting: ReadonlySet<SessionId>) =>
  Effect.zipWith(queueSettings.read, now, (settings, time) =>
    planQueue(sessions, { now: time, maxActive: settings?.maxActive ?? null, starting })
  )

/** The user hears of a pause once, through the first task that it holds back. */
const publishPause = ({ pause }: QueuePlan) =>
  Effect.gen(function* () {
    const wasPaused = (yield* queuePause.read) !== null
    yield* queuePause.write(pause && { reason: pause.reason })
    if (pause !== null && !wasPaused) yield* notify(yield* (yield* SessionStore).read(pause.first))
  }).pipe(logFailure("Recording a pause of the queue"))

const revisions = (sessions: ReadonlyArray<Session>) => sessions.map(({ id, revision }) => `${id}@${revision}`).join()

/** Returns once no turn is running, and whatever still waits needs a person first. */
export const supervise = Effect.gen(function* () {
  const [store, supervisor] = yield* Effect.all([SessionStore, Supervisor])
  const wakeUps = yield* Queue.sliding<void>(1)
  const wakeUp = wakeUps.offer(undefined)
  yield* Effect.forkScoped(Effect.forever(Effect.zipRight(yield* store.changes, wakeUp)))

  const watching = makeJobs("Following the turn of", wakeUp)
  const starting = makeJobs("Starting a turn of", wakeUp)
  const finishing = makeJobs("Finishing the work of", wakeUp)
  const releaseDependents = makeDependencyCheck()
  const watched = new Map<SessionId, { readonly nudges: Queue.Queue<void>; revision: number }>()

  const followTurns = (sessions: ReadonlyArray<Session>) =>
    Effect.gen(function* () {
      const followed = watching.ids()
      for (const id of watched.keys()) if (!followed.has(id)) watched.delete(id)
      for (const { id, revision } of sessions.filter((one) => holdsSlot(one) || followed.has(one.id))) {
        const entry = watched.get(id) ?? { nudges: yield* Queue.sliding<void>(1), revision }
        if (entry.revision !== revision) entry.nudges.unsafeOffer()
        watched.set(id, { ...entry, revision })
        yield* watching.start(id, watchTurn(id, entry.nudges))
      }
    })

  /**
   * Sessions are finished one at a time, as checks take turns anyway. A person's `send`, `stop` or `close` ends that
   * session's check.
   */
  const finishWork = (sessions: ReadonlyArray<Session>) =>
    Effect.gen(function* () {
      const due = sessions.filter(isFinishDue)
      const [current] = finishing.ids()
      if (current === undefined && due[0] !== undefined) yield* finishing.start(due[0].id, finish(due[0]))
      if (current !== undefined && !due.some(({ id }) => id === current)) yield* finishing.cancel(current)
    })

  /** A `new` may be taking a slot at this moment, so the slots are counted again under the lock. */
  const fillSlots = Effect.gen(function* () {
    const begun = starting.ids()
    const counted = Effect.zipRight(
      lockSlots,
      Effect.flatMap(records, (sessions) => planFor(sessions, begun))
    )
    for (const session of (yield* Effect.scoped(counted)).start)
      yield* starting.start(session.id, takeNextTurn(session))
  })

  /** Gives how long to wait for something to happen, or null once this process has retired. */
  const pass = Effect.gen(function* () {
    // A job that ends while the records are being read may have written something that this reading lacks.
    const begun = starting.ids()
    const wasBusy = [watching, starting, finishing].some((jobs) => jobs.ids().size > 0)
    const sessions = yield* records
    yield* followTurns(sessions)
    yield* finishWork(sessions)
    if (yield* releaseDependents(sessions)) return 0
    const plan = yield* planFor(sessions, begun)
    yield* publishPause(plan)
    if (plan.start.length > 0) yield* fillSlots

    if (plan.changesAt !== null) return Math.min(Date.parse(plan.changesAt) - Date.parse(yield* now), longestSleepMs)
    if (wasBusy || [watching, starting, finishing].some((jobs) => jobs.ids().size > 0)) return longestSleepMs
    if (plan.start.length > 0) return 0
    yield* supervisor.retire({ sessionsWaiting: sessions.some(isWaiting) })
    // A command that wrote a record just before this supervisor retired has started no other, so one is started here.
    if (revisions(yield* records) !== revisions(sessions)) yield* supervisor.ensure
    return null
  })

  while (yield* supervisor.isSelf) {
    const patienceMs = yield* pass.pipe(logFailureAs("Going through the queue", 5000))
    if (patienceMs === null) return
    yield* Effect.timeoutOption(wakeUps, Math.max(patienceMs, 0))
  }
}).pipe(Effect.scoped, Effect.provideService(Unattended, true))
