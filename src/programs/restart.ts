import { Effect } from "effect"
import { TurnsRunning } from "../domain/errors/index.ts"
import { reconcile } from "./observe/helpers/reconcile.ts"
import { resumeAll } from "./session/resume.ts"
import { sessionsOnServer, stopServer } from "./session/server.ts"

/** Replaces the server, as after an upgrade, and brings every session back on the new one. It cuts no turn short. */
export const restartServer = Effect.gen(function* () {
  const sessions = yield* reconcile(yield* sessionsOnServer)
  const working = sessions.filter(({ status, approval }) => status === "active" || approval !== null)
  if (working.length > 0) return yield* new TurnsRunning({ ids: working.map(({ id }) => id) })
  yield* stopServer
  return yield* resumeAll
})
