/** The `spex server` commands. They are about the process that a harness's sessions share. */

import { Effect } from "effect"
import { BadUsage, TurnsRunning } from "../../domain/errors/index.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import { logFailure, Supervisor } from "../../services/index.ts"
import { sharedServers } from "../harness/registry.ts"
import { reconcile } from "../observe/reconcile.ts"
import { reportOutcome } from "../records/turn-outcome.ts"
import { sessionsOnServer } from "./agent/on-server.ts"
import { lockResumeAll, resumeAll } from "./resume.ts"
import { lockSlots } from "./starting/slots.ts"

const theServer = Effect.flatMap(sharedServers, ([server]) =>
  server === undefined ? new BadUsage({ detail: "None of the harnesses has a server" }) : Effect.succeed(server)
)

export const serverStatus = Effect.gen(function* () {
  return { ...(yield* (yield* theServer).status), supervisor: yield* (yield* Supervisor).pid }
})

/**
 * Ends the shared server with its sessions' commands, and the supervisor, which would start it again. Sessions keep
 * their conversations and their places in the queue, and `resume` brings them back.
 */
export const stopServer = Effect.gen(function* () {
  const supervisor = yield* Supervisor
  yield* lockResumeAll
  yield* lockSlots
  const supervisorStopped = yield* supervisor.stop
  const server = yield* theServer
  // A `resume` or `new` waits from here on, or its turn and commands would be taken for those of the old server.
  const stopped = yield* server.keepStopped
  // Recording how the turns ended may start another supervisor, which gets no further than the locks.
  yield* Effect.addFinalizer(() => supervisor.stop.pipe(logFailure("Ending the supervisor")))
  const sessions = yield* sessionsOnServer
  const cut = stopped ? sessions.filter(inTurn) : []
  const detail = "The server was stopped in the middle of the turn."
  yield* Effect.forEach(cut, ({ id }) => reportOutcome(id, { kind: "interrupted", detail }))
  yield* server.endStrays(sessions)
  return { stopped, supervisorStopped, interrupted: cut.map(({ id }) => id) }
}).pipe(Effect.scoped)

/** Replaces the server, as after an upgrade, and brings every session back on the new one. It cuts no turn short. */
export const restartServer = Effect.gen(function* () {
  const sessions = yield* reconcile(yield* sessionsOnServer)
  const working = sessions.filter(({ status, approval }) => status === "active" || approval !== null)
  if (working.length > 0) return yield* new TurnsRunning({ ids: working.map(({ id }) => id) })
  yield* stopServer
  return yield* resumeAll
})
