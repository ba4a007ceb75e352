import { Effect } from "effect"
import type { TurnOutcome } from "../../domain/lifecycle.ts"
import type { Session } from "../../domain/session.ts"
import { asRecorded, endedAs, logFailure, neverBegan, type TurnState } from "../../services/index.ts"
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

export const turnStateOf = (session: Session) =>
  Effect.gen(function* () {
    const { id } = session
    const owner = yield* stored.owner.read(id)
    if (owner === null) return endedAs(neverBegan)
    if (yield* isAlive(owner)) {
      const turn = yield* turnOf(id, owner.run)
      // A keeper that is closing reports the outcome itself, and under `attach` only the hooks know.
      if (turn === null || turn.isClosing) return asRecorded
      const requests = turn.requests.map((asked) => requestOf(session, asked))
      return { _tag: "Running", requests, retrying: turn.retrying } satisfies TurnState
    }
    yield* Effect.scoped(Effect.zipRight(lockOwner(id), clearDeadOwner(session))).pipe(
      logFailure("Clearing up after a turn")
    )
    // Someone has taken the conversation up by hand.
    if ((yield* holdersOf(session)).length > 0) return asRecorded
    return endedAs(owner.kind === "attach" ? leftMidTurn : ((yield* turnOf(id, owner.run))?.outcome ?? keeperDied))
  })
