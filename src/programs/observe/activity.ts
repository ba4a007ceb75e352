/** What the agent has been doing, from its harness's observer. None of this changes the session. */
import { Effect, Stream } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { SessionStore } from "../../services/index.ts"
import { historyOf, observed } from "./pulse.ts"
import { showSession } from "./sessions.ts"
import { pollMs } from "./wait.ts"

export { pulse } from "./pulse.ts"

/** Everything so far, oldest first, read a page at a time. */
export const history = (id: SessionId) => Stream.unwrap(Effect.map(observed(id), ({ session }) => historyOf(session)))

const closed = (id: SessionId) =>
  Effect.flatMap(SessionStore, (store) => Effect.forever(Effect.delay(store.read(id), pollMs))).pipe(
    Effect.catchTag("UnknownSession", () => Effect.void)
  )

/** The last `backlog` entries and then each new one, across turns, until the session is closed. */
export const follow = (id: SessionId, backlog = 20) =>
  Stream.unwrap(Effect.flatMap(observed(id), ({ session, observer }) => observer.follow(session, backlog))).pipe(
    Stream.interruptWhen(closed(id))
  )

/** The session now, and again at each change of its status or note, until it is closed. */
export const standings = (id: SessionId) =>
  Stream.repeatEffect(Effect.delay(showSession(id), pollMs)).pipe(
    Stream.changesWith((a, b) => a.status === b.status && a.proposal === b.proposal && a.note === b.note),
    Stream.catchTag("UnknownSession", () => Stream.empty)
  )
