/** Interrupts a turn that has gone past its session's limit of time or tokens. */

import { Effect } from "effect"
import { asking, inTurn, stand } from "../../../domain/lifecycle.ts"
import { count } from "../../../domain/naming.ts"
import { exceededLimit } from "../../../domain/pending-work.ts"
import type { Session } from "../../../domain/session.ts"
import { amend, when } from "../../../domain/transition.ts"
import type { Budget } from "../../../domain/unattended.ts"
import { workingMillis } from "../../../domain/working-time.ts"
import { logFailureAs, SessionStore } from "../../../services/index.ts"
import { change, now } from "../../helpers/record.ts"
import { driverOf } from "../../helpers/registry.ts"
import { pulse } from "../../observe/pulse.ts"
import { interrupt } from "../../session/interrupt.ts"
import { stop } from "../../session/stop.ts"

const tokensUsedBy = ({ id }: Session) =>
  Effect.map(pulse(id), ({ usage }) => usage?.totalTokens ?? 0).pipe(logFailureAs("Reading a session's usage", 0))

const millisLeft = ({ id, createdAt }: Session, { minutes, exceeded }: Budget) =>
  Effect.gen(function* () {
    if (minutes === null) return Number.POSITIVE_INFINITY
    const { events } = yield* (yield* SessionStore).salvage(id)
    return minutes * 60_000 - workingMillis(createdAt, events, exceeded?.at ?? createdAt, yield* now)
  })

const cutShort = (session: Session, text: string) =>
  Effect.gen(function* () {
    const { id } = session
    if ((yield* driverOf(session)).capabilities.messages) yield* interrupt(id)
    else yield* stop(id)
    yield* change(
      id,
      when(({ status, approval }) => status === "asking" && approval === null, stand(asking(text)))
    )
  })

/**
 * Interrupts a turn that is past a limit. Gives the milliseconds until the limits have to be checked again, if nothing
 * else happens.
 */
export const enforceBudget = (session: Session) =>
  Effect.gen(function* () {
    const { id, budget, status } = session
    if (budget === null || status !== "active") return Number.POSITIVE_INFINITY
    // A supervisor that was killed may already have recorded that the limit was exceeded.
    let text = exceededLimit(session)
    if (text === null) {
      const left = yield* millisLeft(session, budget)
      const tokensUsed = budget.tokens === null ? 0 : yield* tokensUsedBy(session)
      const isOverTokens = budget.tokens !== null && tokensUsed - (budget.exceeded?.tokensUsed ?? 0) > budget.tokens
      if (left > 0 && !isOverTokens) return left
      const limit = isOverTokens ? count(budget.tokens ?? 0, "token") : count(budget.minutes ?? 0, "minute")
      text = `It was interrupted at its limit of ${limit}. Send it a message to give it as much again.`
      const exceeded = { at: yield* now, tokensUsed, text }
      if (!inTurn(yield* change(id, when(inTurn, amend({ budget: { ...budget, exceeded } })))))
        return Number.POSITIVE_INFINITY
    }
    yield* cutShort(session, text)
    return Number.POSITIVE_INFINITY
  })
