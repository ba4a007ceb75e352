/** A conversation that a person has open in Claude Code's own interface. */
import { Clock, Effect } from "effect"
import { shortened } from "../../domain/approval.ts"
import type { Session } from "../../domain/record/session.ts"
import type { TurnOutcome } from "../../domain/turn-outcome.ts"
import { asRecorded, endedAs, interrupted, ProcessProbe } from "../../services/index.ts"
import { heldBy } from "../shared/keeper/owner.ts"
import type { Elsewhere } from "../shared/keeper/protocol.ts"
import { holdersOf } from "./home.ts"

/** A turn's last hook may still be running for a moment after Claude Code has gone idle. */
const settlingMs = 2000

/**
 * Finds a turn's end that no hook reported. Escape in Claude Code's interface fires no hook, and `claude -p` exits
 * without waiting for the hook of a failed turn.
 */
export const unreportedEnd = (session: Session) =>
  Effect.gen(function* () {
    const [holders, now] = [yield* holdersOf(session), yield* Clock.currentTimeMillis]
    const hasSettled = holders.every(
      ({ status, statusUpdatedAt = now }) =>
        status === "idle" && now - Math.max(statusUpdatedAt, Date.parse(session.updatedAt)) > settlingMs
    )
    if (!hasSettled) return null
    const { read } = yield* Effect.promise(() => import("./observer.ts"))
    const { fault, subagents } = yield* read(session)
    const detail = fault()
    if (detail !== null) return { kind: "failed", detail: shortened(detail) } satisfies TurnOutcome
    return holders.length > 0 && !subagents().some(({ status }) => status === "running") ? interrupted : null
  })

export const elsewhere: Elsewhere = {
  requireNobody: (session, owner) =>
    Effect.gen(function* () {
      const holders = yield* holdersOf(session)
      const ours = owner === null || holders.length === 0 ? [] : yield* (yield* ProcessProbe).family(owner.process)
      const other = holders.find(({ pid }) => !ours.some((one) => one.pid === pid))
      // A process that has ended in the meantime is no longer in the owner's family, so the holders are read again.
      if (other === undefined || !(yield* holdersOf(session)).some(({ pid }) => pid === other.pid)) return
      yield* heldBy(session, `A Claude Code that spex did not start (process ${other.pid})`)
    }),

  // While a person has the conversation open, its hooks keep the record.
  turnState: (session, _, isAttached) =>
    Effect.gen(function* () {
      if (!isAttached && (yield* holdersOf(session)).length === 0) return null
      const outcome = yield* unreportedEnd(session)
      return outcome === null ? asRecorded : endedAs(outcome)
    })
}
