import { Effect, Stream } from "effect"
import { inTurn } from "../../domain/record/pending-work.ts"
import { Reporter, SessionStore } from "../../services/index.ts"
import { listRecords } from "../records/damage.ts"
import { reconcile } from "./reconcile.ts"
import { listSessions } from "./sessions.ts"
import { isThorough, pollMs } from "./wait.ts"

/** The sessions as `ls` shows them: at once, and again whenever that changes. A slow reader gets the latest. */
export const watchSessions = Stream.unwrapScoped(
  Effect.gen(function* () {
    const store = yield* SessionStore
    const changed = yield* store.changes
    const { notice } = yield* Reporter
    const reported = new Set<string>()
    let polls = 0
    const current = Effect.gen(function* () {
      if (isThorough(++polls)) yield* reconcile((yield* listRecords).sessions.filter(inTurn), true)
      const { sessions, corrupt } = yield* listSessions()
      for (const { file, message } of corrupt) {
        if (!reported.has(file)) yield* notice(`spex: ${message}`)
        reported.add(file)
      }
      return sessions
    })
    const later = Stream.repeatEffect(Effect.zipRight(Effect.timeoutOption(changed, pollMs), current))
    return Stream.concat(Stream.fromEffect(current), later)
  })
).pipe(Stream.changesWith((a, b) => JSON.stringify(a) === JSON.stringify(b)))
