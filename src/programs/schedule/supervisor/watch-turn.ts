/** Follows one session's turn, and records what no hook reports: a failure, a question, a sub-agent's request. */

import { Clock, Effect, type Queue, Stream } from "effect"
import type { AgentRequest, Decision } from "../../../domain/approval.ts"
import { decisionText, isAllowedForSession, isRecorded } from "../../../domain/approval.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { shortId } from "../../../domain/naming.ts"
import { approvalAnswered } from "../../../domain/record/lifecycle.ts"
import { hasLiveTurn, mayBeInTurn, stands } from "../../../domain/record/pending-work.ts"
import { isListed } from "../../../domain/record/reviewing.ts"
import type { Session } from "../../../domain/record/session.ts"
import { logged, remark, together, when } from "../../../domain/record/transition.ts"
import type { Driver } from "../../../services/index.ts"
import { asRecorded, Locks, logFailureAs, ProcessProbe, SessionStore } from "../../../services/index.ts"
import { harnessOf } from "../../harness/registry.ts"
import { keepUsage } from "../../observe/pulse.ts"
import { change } from "../../records/change.ts"
import { recordTurnState } from "../../records/turn-state.ts"
import { openLine } from "../../session/agent/line.ts"
import { makeLimitWatch } from "./limits.ts"

/** How often to poll. No event says that a ticket has been released, or that an unreachable agent can be reached again. */
const [soonMs, eachSecondMs] = [150, 1000]

const processPauseMs = 700

/** Timers stand still while the machine sleeps, so none is left to run for longer than this. */
export const longestSleepMs = 60_000

/** No look at a turn takes this long, so a gap that is this much longer than the wait was the machine's sleep. */
const unexplainedMs = 60_000

/** Gives the step that records any sleep since it was last run, and gives the record. */
const makeSleepWatch = (id: SessionId) =>
  Effect.map(Clock.currentTimeMillis, (start) => {
    let last = start
    return (session: Session) =>
      Effect.gen(function* () {
        const awakeUntil = last + longestSleepMs
        last = yield* Clock.currentTimeMillis
        if (last - awakeUntil < unexplainedMs) return session
        return yield* change(id, logged({ type: "slept", by: "spex", from: new Date(awakeUntil).toISOString() }))
      })
  })

/** A reviewer is refused whatever it asks for. */
const isDecided = (session: Session, request: AgentRequest) =>
  !isListed(session) || isAllowedForSession(session, request)

const answerDecided = (id: SessionId) =>
  Effect.gen(function* () {
    const { session, line } = yield* openLine(id)
    const decision: Decision = isListed(session) ? { allow: true, answer: null, forSession: true } : { allow: false }
    for (const request of yield* line.requests(session)) {
      if (!("decide" in request) || !isDecided(session, request)) continue
      const answered = when((latest) => isRecorded(latest, request), approvalAnswered)
      yield* change(id, together(remark(decisionText(request, decision)), answered))
      yield* Effect.flatten(request.decide(decision))
    }
  }).pipe(Effect.scoped)

/** Brings the record up to date. Gives the milliseconds until the next look, if no event comes first. */
const look = <E, R>(session: Session, enforceLimits: (session: Session) => Effect.Effect<number, E, R>) =>
  Effect.gen(function* () {
    // Whoever holds the ticket reports what happens meanwhile.
    if (yield* (yield* Locks).ticketIsHeld(session.id)) return soonMs
    const { driver } = yield* harnessOf(session)
    const state = (yield* driver.inspect([session], true)).turns.get(session.id) ?? asRecorded
    // Once the turn has ended, only a sub-agent's request changes anything.
    if (!hasLiveTurn(session) && state._tag !== "Waiting") return Number.POSITIVE_INFINITY
    const latest = yield* recordTurnState(session, state, "spex")
    const isSettled = state._tag === "Running" || state._tag === "Waiting"
    if (isSettled && state.requests.some((one) => isDecided(latest, one))) yield* answerDecided(session.id)
    const left = yield* enforceLimits(latest)
    return Math.min(left, isSettled || driver.events === null ? Number.POSITIVE_INFINITY : eachSecondMs)
  })

/** Node can't wait on a process that is not its child, so the turn's process is polled. Tokens are counted at each poll. */
const relayProcess = (latest: () => Session, nudge: Effect.Effect<unknown>) =>
  Effect.gen(function* () {
    const probe = yield* ProcessProbe
    while (hasLiveTurn(latest())) {
      const {
        agent: { process },
        instructions: { maxTokens, allowed }
      } = latest()
      // Neither a token count nor a request that is already allowed is written to the record.
      const mayHaveNews = maxTokens !== null || allowed.length > 0
      if (process === null || mayHaveNews || (yield* probe.verify(process)) !== "alive") yield* nudge
      yield* Effect.sleep(processPauseMs)
    }
  })

/** Nudges at each of the driver's events, and once more when they end. Sub-agents can keep them going after the turn. */
const relayEvents = (latest: () => Session, nudge: Effect.Effect<unknown>, events: NonNullable<Driver["events"]>) =>
  Effect.gen(function* () {
    // The events end at once while a launch has no conversation yet, or the agent can't be reached.
    for (let pauseMs = 25; hasLiveTurn(latest()); pauseMs = Math.min(pauseMs * 2, eachSecondMs)) {
      const heard = Effect.suspend(() => {
        pauseMs = 25
        return nudge
      })
      yield* Effect.either(Stream.runForEach(yield* events(latest()), () => heard))
      yield* nudge
      yield* Effect.sleep(pauseMs)
    }
  })

/** Returns once nothing of the session's is running. `nudges` gets an item for each write to the record. */
export const watchTurn = (id: SessionId, nudges: Queue.Queue<void>) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    let session = yield* store.read(id)
    let isOver = false
    const { events } = (yield* harnessOf(session)).driver
    const [latest, nudge] = [() => session, nudges.offer(undefined)]
    const relay = events === null ? relayProcess(latest, nudge) : relayEvents(latest, nudge, events)
    const end = Effect.suspend(() => {
      isOver = true
      return nudge
    })
    yield* Effect.fork(Effect.ensuring(relay, end))
    const [afterAnySleep, limitWatch] = [yield* makeSleepWatch(id), makeLimitWatch()]
    const enforceLimits = (seen: Session) => Effect.flatMap(afterAnySleep(seen), limitWatch)
    while (!isOver && !session.state.stopped && (events !== null || hasLiveTurn(session))) {
      const patienceMs = yield* Effect.flatMap(afterAnySleep(session), (awake) => look(awake, enforceLimits)).pipe(
        logFailureAs(`Checking the turn of ${shortId(id)}`, 5 * eachSecondMs)
      )
      yield* Effect.timeoutOption(nudges, Math.min(patienceMs, longestSleepMs))
      session = yield* store.read(id)
    }
    const hasEnded =
      !session.state.stopped && !mayBeInTurn(session) && stands(session, "done", "asking") && isListed(session)
    // If the agent is slow to say, the report asks it instead.
    if (hasEnded) yield* Effect.either(Effect.timeout(keepUsage(session), "5 seconds"))
  }).pipe(Effect.catchTag("UnknownSession", () => Effect.void))
