import { Effect } from "effect"
import { inTurn } from "../../domain/lifecycle.ts"
import { AppServer } from "../../services/index.ts"
import { listRecords } from "../helpers/damage.ts"
import { channelOf, harnessOf } from "../helpers/registry.ts"
import { reportOutcome } from "../helpers/turn-outcome.ts"

/** The sessions that need the shared server: its threads, unless they are stopped. */
export const sessionsOnServer = listRecords.pipe(
  Effect.flatMap(({ sessions }) =>
    Effect.filter(sessions, (session) =>
      Effect.map(harnessOf(session), (harness) => !session.stopped && channelOf(harness, session) !== null)
    )
  )
)

export const serverStatus = Effect.gen(function* () {
  const server = yield* AppServer
  const { verdict, receipt, log } = yield* server.status
  const reachable = yield* Effect.isSuccess(Effect.scoped(Effect.timeout(server.connect, "4 seconds")))
  const states = { alive: reachable ? "running" : "unreachable", dead: "stopped", unproven: "unproven" } as const
  const running = verdict === "alive"
  return { state: states[verdict], running, pid: running ? (receipt?.pid ?? null) : null, receipt, log }
})

/** Ends the shared server. Its sessions keep their conversations, and `resume` brings them back. */
export const stopServer = Effect.gen(function* () {
  const stopped = yield* (yield* AppServer).stop
  const cut = stopped ? (yield* sessionsOnServer).filter(inTurn) : []
  const detail = "The server was stopped in the middle of the turn."
  yield* Effect.forEach(cut, ({ id }) => reportOutcome(id, { kind: "interrupted", detail }))
  return { stopped, interrupted: cut.map(({ id }) => id) }
})
