import { Effect } from "effect"
import type { TurnOutcome } from "../../../domain/turn-outcome.ts"
import { asRecorded, endedAs, logFailure, neverBegan, type TurnState } from "../../../services/index.ts"
import { clearDeadOwner, isAlive, type Kept } from "./owner.ts"
import { stored, type Turn, turnOf } from "./stored.ts"

export const requestsIn = ({ agent, session }: Kept, { requests }: Pick<Turn, "requests">) =>
  requests.flatMap((request) => agent.conversation?.understand(session, request) ?? [])

const keeperDied = (name: string): TurnOutcome => ({
  kind: "failed",
  detail: `The process that ran ${name} was killed, or the machine went down, in the middle of the turn.`,
  cause: { kind: "agentDied", resetAt: null }
})

export const turnStateOf = (kept: Kept) =>
  Effect.gen(function* () {
    const { agent, session } = kept
    const owner = yield* stored.owner.read(kept)
    const isLive = owner !== null && (yield* isAlive(owner))
    if (isLive && owner.kind === "keeper") {
      const turn = yield* turnOf(kept, owner.run)
      // A keeper that is closing reports the outcome itself.
      if (turn === null || turn.isClosing) return asRecorded
      return { _tag: "Running", requests: requestsIn(kept, turn), retrying: turn.retrying } satisfies TurnState
    }
    if (owner !== null && !isLive)
      yield* Effect.scoped(clearDeadOwner(kept)).pipe(logFailure("Clearing up after a turn"))
    const elsewhere = yield* agent.elsewhere?.turnState(session, owner, isLive) ?? Effect.succeed(null)
    if (elsewhere !== null) return elsewhere
    if (owner === null) return endedAs(neverBegan)
    if (owner.kind === "attach")
      return endedAs({ kind: "interrupted", detail: `${agent.name} was closed in the middle of a turn.` })
    return endedAs((yield* turnOf(kept, owner.run))?.outcome ?? keeperDied(agent.name))
  })
