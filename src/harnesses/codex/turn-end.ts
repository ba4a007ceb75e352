import { Clock, Effect } from "effect"
import type { NativeId } from "../../domain/ids.ts"
import { givenTo } from "../../domain/record/outbox.ts"
import type { Session } from "../../domain/record/session.ts"
import type { TurnOutcome } from "../../domain/turn-outcome.ts"
import { neverBegan } from "../../services/index.ts"
import type { Connection, ThreadState, Turn } from "./client/contract.ts"
import { failureCause } from "./failure-cause.ts"

/** Codex answers `turn/start` before its own reads show the turn. This is far longer than that gap. */
const settlingMs = 10_000

export const cutOff: TurnOutcome = {
  kind: "failed",
  detail: "The Codex server ended in the middle of the turn.",
  cause: { kind: "agentDied", resetAt: null }
}

const outcomes: Record<Turn["status"], (turn: Turn) => TurnOutcome> = {
  open: () => cutOff,
  failed: (turn) => ({
    kind: "failed",
    detail: `The turn failed: ${turn.error ?? "Codex gave no reason."}`,
    cause: failureCause(turn)
  }),
  interrupted: () => ({ kind: "interrupted", detail: "The turn was interrupted." }),
  completed: () => ({
    kind: "completed",
    detail: 'The turn ended without passing the Stop gate. Run "spex doctor" to check the hooks.'
  })
}

export const blockedByHook = "Codex refused the message, as it does when one of your UserPromptSubmit hooks blocks it."

export const isBusy = (state: ThreadState) => state === "running" || state === "waiting"

/** A workspace's limit has a message with no time in it. */
const outcomeOf = (connection: Connection, threadId: NativeId, turn: Turn) =>
  Effect.gen(function* () {
    const outcome = outcomes[turn.status](turn)
    if (outcome.cause?.kind !== "quota" || outcome.cause.resetAt !== null) return outcome
    const reset = yield* connection.limitReset(threadId)
    return { ...outcome, cause: { ...outcome.cause, resetAt: reset === null ? null : new Date(reset).toISOString() } }
  })

/** How the session's current turn ended, given a thread that isn't busy. Null while that isn't proven. */
export const endedTurn = (connection: Connection, session: Session, threadId: NativeId, state: ThreadState) =>
  Effect.gen(function* () {
    const turn = yield* connection.lastTurn(threadId)
    const expected = session.agent.turn?.id ?? null
    if (turn !== null && turn.status !== "open" && turn.id === expected) {
      const opening = turn.status === "completed" ? givenTo(session, turn.id)[0] : undefined
      const refused = opening && (yield* connection.savedMessages(threadId, [opening.id])).size === 0
      return refused
        ? ({ kind: "failed", detail: blockedByHook } satisfies TurnOutcome)
        : yield* outcomeOf(connection, threadId, turn)
    }

    if (state !== "notLoaded") {
      // The sender's clock may have been ahead of this one.
      const age = Math.abs((yield* Clock.currentTimeMillis) - Date.parse(session.agent.turn?.at ?? session.createdAt))
      if (age < settlingMs || isBusy(yield* connection.threadState(threadId))) return null
    }
    if (turn === null) return neverBegan
    return expected === null || state !== "notLoaded" ? yield* outcomeOf(connection, threadId, turn) : cutOff
  })
