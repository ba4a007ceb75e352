/**
 * The supervisor: it starts what is queued, retries, finishes work, and follows running turns. All that it knows is in
 * the store, so another can take over at any moment. No gate depends on it.
 */

import { Effect, Queue } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { planQueue, type QueuePlan } from "../../domain/queue.ts"
import { readyToFinish } from "../../domain/record/finishing.ts"
import { hasLiveTurn, holdsSlot, isFinishDue, needsSupervisor, outcomeOf } from "../../domain/record/pending-work.ts"
import { reviewsToEnd } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import { isArmedInVain, shippingOf } from "../../domain/record/shipping.ts"
import { logFailure, logFailureAs, SessionStore, Supervisor } from "../../services/index.ts"
import { finishWork } from "../finishing/finish.ts"
import { endReview } from "../finishing/reviewer.ts"
import { followPullRequest } from "../finishing/ship.ts"
import { disarm } from "../landed/forge.ts"
import { onFailingBase } from "../records/base-results.ts"
import { notify, now } from "../records/change.ts"
import { listRecords } from "../records/damage.ts"
import { queuePause, queueSettings } from "../records/queue-files.ts"
import { withoutDeadStep } from "../records/steps.ts"
import { lockSlots } from "../session/starting/slots.ts"
import { makeDependencyCheck, searchEveryMs } from "./supervisor/dependencies.ts"
import { makeDuties } from "./supervisor/duties.ts"
import { takeNextTurn } from "./supervisor/next-turn.ts"
import { longestSleepMs, watchTurn } from "./supervisor/watch-turn.ts"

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

  const watching = makeDuties("Following the turn of", wakeUp)
  const starting = makeDuties("Starting a turn of", wakeUp)
  const finishing = makeDuties("Finishing the work of", wakeUp)
  const endingReviews = makeDuties("Ending the review by", wakeUp)
  const shipping = makeDuties("Following the pull request of", wakeUp)
  const keepingAwake = makeDuties("Holding off sleep for", Effect.void)
  const isBusy = () => [watching, starting, finishing, endingReviews, shipping].some((duties) => duties.ids().size > 0)
  const releaseDependents = makeDependencyCheck()
  const watched = new Map<SessionId, { readonly nudges: Queue.Queue<void>; revision: number }>()

  const followTurns = (sessions: ReadonlyArray<Session>) =>
    Effect.gen(function* () {
      const followed = watching.ids()
      for (const id of watched.keys()) if (!followed.has(id)) watched.delete(id)
      for (const { id, revision } of sessions.filter((one) => hasLiveTurn(one) || followed.has(one.id))) {
        const entry = watched.get(id) ?? { nudges: yield* Queue.sliding<void>(1), revision }
        if (entry.revision !== revision) entry.nudges.unsafeOffer()
        watched.set(id, { ...entry, revision })
        yield* watching.start(id, watchTurn(id, entry.nudges))
      }
    })

  /** One train runs at a time. Gives the time at which work that was delayed is next tried. */
  const finishReadyWork = (sessions: ReadonlyArray<Session>, time: string) =>
    Effect.gen(function* () {
      const ready = readyToFinish(sessions, time, new Set((yield* onFailingBase(sessions)).keys()))
      if (ready[0] !== undefined) yield* finishing.start(ready[0].id, finishWork(ready))
      const outcomes = sessions.filter(isFinishDue).map(outcomeOf)
      return outcomes.flatMap((outcome) =>
        outcome?.kind === "delayed" && outcome.retryAt > time ? [outcome.retryAt] : []
      )
    })

  const disarmTried = new Set<string>()

  /** Gives the times of the later looks. `begun` are the sessions that were being looked at as the records were read. */
  const followPullRequests = (sessions: ReadonlyArray<Session>, time: string, begun: ReadonlySet<SessionId>) =>
    Effect.gen(function* () {
      const times: Array<string> = []
      for (const session of sessions.filter(({ id }) => !begun.has(id))) {
        const [{ id, revision }, lookAt] = [session, isFinishDue(session) && shippingOf(session)?.lookAt]
        if (lookAt && lookAt > time) times.push(lookAt)
        else if (lookAt) yield* shipping.start(id, followPullRequest(session))
        else if (isArmedInVain(session) && !disarmTried.has(`${id}@${revision}`)) {
          disarmTried.add(`${id}@${revision}`)
          yield* shipping.start(id, disarm(session))
        }
      }
      return times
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
    // A duty that ends while the records are being read may have written something that this reading lacks.
    const [begun, followed] = [starting.ids(), shipping.ids()]
    const [wasBusy, wasFinishing] = [isBusy(), finishing.ids().size > 0]
    const [sessions, time] = [yield* Effect.flatMap(records, Effect.forEach(withoutDeadStep)), yield* now]
    yield* followTurns(sessions)
    for (const [reviewer, id] of reviewsToEnd(sessions)) yield* endingReviews.start(reviewer, endReview(id, reviewer))
    const retryTimes = [
      ...(wasFinishing ? [] : yield* finishReadyWork(sessions, time)),
      ...(yield* followPullRequests(sessions, time, followed))
    ]
    if (yield* releaseDependents(sessions)) return 0
    const plan = yield* planFor(sessions, begun)
    yield* publishPause(plan)
    if (plan.start.length > 0) yield* fillSlots
    const [changesAt] = [...retryTimes, ...(plan.changesAt === null ? [] : [plan.changesAt])].sort()
    const hasWork =
      sessions.some(holdsSlot) ||
      starting.ids().size + finishing.ids().size + shipping.ids().size > 0 ||
      changesAt !== undefined
    yield* hasWork
      ? keepingAwake.start("work", Effect.scoped(Effect.zipRight(supervisor.holdOffSleep, Effect.never)))
      : keepingAwake.cancel("work")
    // The user's own commits and merges write no record, so what waits for the base is looked at more often.
    const waitsForBase = sessions.some(
      (one) => one.instructions.after.length > 0 || outcomeOf(one)?.kind === "baseFails"
    )
    const patienceMs = waitsForBase ? searchEveryMs : longestSleepMs
    if (changesAt !== undefined) return Math.min(Date.parse(changesAt) - Date.parse(yield* now), patienceMs)
    if (wasBusy || isBusy()) return patienceMs
    if (plan.start.length > 0) return 0
    yield* supervisor.retire({ sessionsWaiting: sessions.some(needsSupervisor) })
    // A command that wrote a record just before this supervisor retired has started no other, so one is started here.
    if (revisions(yield* records) !== revisions(sessions)) yield* supervisor.ensure
    return null
  })

  while (yield* supervisor.isSelf) {
    const patienceMs = yield* pass.pipe(logFailureAs("Going through the queue", 5000))
    if (patienceMs === null) return
    yield* Effect.timeoutOption(wakeUps, Math.max(patienceMs, 0))
  }
}).pipe(Effect.scoped)
