import { Clock, Effect } from "effect"
import { shortened } from "../../domain/approval.ts"
import type { Session } from "../../domain/record/session.ts"
import type { TurnOutcome } from "../../domain/turn-outcome.ts"
import { asRecorded, endedAs, interrupted, logFailure, neverBegan, type TurnState } from "../../services/index.ts"
import { holdersOf } from "./home.ts"
import { clearDeadOwner, isAlive, lockOwner } from "./owner.ts"
import { requestOf } from "./requests.ts"
import { stored, turnOf } from "./stored.ts"

const keeperDied: TurnOutcome = {
  kind: "failed",
  detail: "The process that ran Claude Code was killed, or the machine went down, in the middle of the turn.",
  cause: { kind: "agentDied", resetAt: null }
}

const leftMidTurn: TurnOutcome = { kind: "interrupted", detail: "Claude Code was closed in the middle of a turn." }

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

/** While a person has the conversation open, its hooks keep the record. */
const inTerminal = (session: Session) =>
  Effect.map(unreportedEnd(session), (outcome) => (outcome === null ? asRecorded : endedAs(outcome)))

export const turnStateOf = (session: Session) =>
  Effect.gen(function* () {
    const { id } = session
    const owner = yield* stored.owner.read(id)
    if (owner === null) return endedAs(neverBegan)
    if (yield* isAlive(owner)) {
      if (owner.kind === "attach") return yield* inTerminal(session)
      const turn = yield* turnOf(id, owner.run)
      // A keeper that is closing reports the outcome itself.
      if (turn === null || turn.isClosing) return asRecorded
      const requests = turn.requests.map((asked) => requestOf(session, asked))
      return { _tag: "Running", requests, retrying: turn.retrying } satisfies TurnState
    }
    yield* Effect.scoped(Effect.zipRight(lockOwner(id), clearDeadOwner(session))).pipe(
      logFailure("Clearing up after a turn")
    )
    // Someone has opened the conversation in a Claude Code of their own.
    if ((yield* holdersOf(session)).length > 0) return yield* inTerminal(session)
    return endedAs(owner.kind === "attach" ? leftMidTurn : ((yield* turnOf(id, owner.run))?.outcome ?? keeperDied))
  })
