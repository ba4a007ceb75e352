import { Effect } from "effect"
import { inTurn } from "../../../domain/lifecycle.ts"
import type { Session } from "../../../domain/session.ts"
import { type Connection, Git, Reporter } from "../../../services/index.ts"
import { isBusy } from "../../../harnesses/codex/turn-end.ts"

/**
 * Gives a session of spex 0.1 a git folder of its own, unless it is in a turn. Its thread is unloaded first, since a
 * loaded one would keep a sandbox that can't write the new folder. Says whether it did so.
 */
export const migrateBetweenTurns = (connection: Connection, session: Session) =>
  Effect.gen(function* () {
    const git = yield* Git
    const threadId = session.nativeId
    if (!(yield* git.needsMigration(session))) return false
    if (threadId !== null) {
      const busy = Effect.map(connection.threadState(threadId), isBusy)
      // A turn that has passed its Stop gate ends within moments.
      if (!inTurn(session)) yield* Effect.repeat(Effect.delay(busy, 25), { while: Boolean, times: 80 })
      if (yield* busy) return false
      yield* connection.releaseThread(threadId)
    }
    yield* (yield* Reporter).progress("Giving the session a git folder of its own")
    yield* git.migrate(session)
    return true
  })
