import { Clock, Effect } from "effect"
import { usualDeadlines } from "../../../domain/record/instructions.ts"
import { inTurn, limitHitBy, stallOf, turnStamp } from "../../../domain/record/pending-work.ts"
import { phaseOf } from "../../../domain/record/phase.ts"
import { stalled, wentPastLimit } from "../../../domain/record/retry.ts"
import type { Session } from "../../../domain/record/session.ts"
import { when } from "../../../domain/record/transition.ts"
import { workingMillis } from "../../../domain/record/working-time.ts"
import { interrupted, Locks, logFailureAs, SessionStore } from "../../../services/index.ts"
import { driverOf, harnessOf } from "../../harness/registry.ts"
import { pulse } from "../../observe/pulse.ts"
import { change, now } from "../../records/change.ts"
import { reportOutcome } from "../../records/turn-outcome.ts"
import { stopAgent } from "../../session/agent/stop-agent.ts"
import { interruptTurn } from "../../session/interrupt.ts"

/** Interrupts a turn that has gone past its session's limit of time or tokens, or shows no sign of life. */

const never = Number.POSITIVE_INFINITY

/** Each reply reads the whole context again, mostly from the cache and at a fraction of the price. That isn't counted. */
const tokensUsedBy = ({ id }: Session) =>
  Effect.map(pulse(id), ({ usage }) => (usage ? usage.totalTokens - (usage.cachedTokens ?? 0) : 0)).pipe(
    logFailureAs("Reading a session's usage", 0)
  )

const millisLeft = ({ id, createdAt, instructions: { maxMinutes }, queue: { limitHit } }: Session) =>
  Effect.gen(function* () {
    if (maxMinutes === null) return never
    const { events } = yield* (yield* SessionStore).salvage(id)
    return maxMinutes * 60_000 - workingMillis(createdAt, events, limitHit?.at ?? createdAt, yield* now)
  })

/** An agent that takes no interrupt, or doesn't answer one, is ended. */
const cutShort = (session: Session) =>
  Effect.gen(function* () {
    const [{ id }, driver] = [session, yield* driverOf(session)]
    const end = Effect.gen(function* () {
      yield* (yield* Locks).acquireTicket(id)
      const latest = yield* (yield* SessionStore).read(id)
      if (!inTurn(latest) || turnStamp(latest) !== turnStamp(session)) return
      if (!driver.capabilities.messages) return yield* Effect.asVoid(stopAgent(latest, "spex"))
      yield* driver.release(latest)
      yield* reportOutcome(id, interrupted)
    }).pipe(Effect.scoped)
    yield* driver.capabilities.messages
      ? Effect.catchTag(interruptTurn(id, "spex"), "ServerSilent", "AgentSilent", () => end)
      : end
  })

/** Anything that differs once the agent, or a sub-agent, has said or done something. */
const signOfLife = (session: Session) =>
  Effect.gen(function* () {
    const { observer } = yield* harnessOf(session)
    const subagents = yield* observer.subagentTokens?.(session) ?? Effect.succeed(0)
    return JSON.stringify([yield* observer.pulse(session), subagents])
  }).pipe(Effect.timeout("20 seconds"), logFailureAs("Looking for a sign of life", null))

/**
 * Gives the step that is run at each look at one session's turn. It gives the milliseconds until it has to be run again,
 * if nothing else happens. Any write to the record counts as a sign of life, and so does waking from sleep, which is one.
 */
export const makeLimitWatch = () => {
  let quiet: { sign: string | null; revision: number; since: number; lookedAt: number } | null = null

  /** The turn's output is read a few times in each `stallMinutes`. */
  const millisUntilStall = (session: Session, time: number) =>
    Effect.gen(function* () {
      const allowed = (session.instructions.pinned ?? usualDeadlines).stallMinutes * 60_000
      const { revision } = session
      if (quiet?.revision !== revision) quiet = { sign: null, revision, since: time, lookedAt: time }
      const untilNext = quiet.lookedAt + allowed / 10 - time
      if (untilNext > 0) return untilNext
      const sign = (yield* signOfLife(session)) ?? quiet.sign
      quiet = { sign, revision, since: sign === quiet.sign ? quiet.since : time, lookedAt: time }
      return Math.min(quiet.since + allowed - time, allowed / 10)
    })

  return (session: Session) =>
    Effect.gen(function* () {
      if (phaseOf(session).name !== "working") return never
      const { id, instructions, queue } = session
      // A supervisor that was killed may already have recorded why.
      if (limitHitBy(session) === null && stallOf(session) === null) {
        const [left, untilStall] = [
          yield* millisLeft(session),
          yield* millisUntilStall(session, yield* Clock.currentTimeMillis)
        ]
        const tokensUsed = instructions.maxTokens === null ? 0 : yield* tokensUsedBy(session)
        const isOverTokens = tokensUsed - (queue.limitHit?.tokensUsed ?? 0) > (instructions.maxTokens ?? never)
        if (left > 0 && untilStall > 0 && !isOverTokens) return Math.min(left, untilStall)
        const why =
          left > 0 && !isOverTokens
            ? stalled((yield* driverOf(session)).capabilities.messages)
            : wentPastLimit(isOverTokens ? "tokens" : "minutes", tokensUsed)
        const isSameTurn = (latest: Session) => inTurn(latest) && turnStamp(latest) === turnStamp(session)
        if (!isSameTurn(yield* change(id, when(isSameTurn, why)))) return never
      }
      yield* cutShort(session)
      return never
    })
}
