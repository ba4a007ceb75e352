import { Clock, Effect } from "effect"
import { hideEnded } from "../../domain/hide-ended.ts"
import type { SessionId } from "../../domain/ids.ts"
import { isListed } from "../../domain/record/reviewing.ts"
import { withText } from "../../domain/record/timeline.ts"
import { select } from "../../domain/selector.ts"
import { Reporter, SessionStore } from "../../services/index.ts"
import { harnessOf } from "../harness/registry.ts"
import { listRecords } from "../records/damage.ts"
import { freshView } from "../records/views.ts"
import { reconcile } from "./reconcile.ts"

/**
 * Finds a session even if its record is damaged. An id, or a prefix as long as the one that `ls` prints, is found
 * without reading any record.
 */
export const findSessionId = Effect.fn("findSessionId")(function* (selector: string) {
  const store = yield* SessionStore
  const [id, rival] = selector.length < 6 ? [] : (yield* store.ids).filter((one) => one.startsWith(selector))
  if (id !== undefined && rival === undefined) return id
  const { sessions, damaged } = yield* store.list
  return (yield* select([...sessions.filter(isListed), ...damaged.map((one) => one.identity ?? one)], selector)).id
})

export const findSession = (selector: string) =>
  Effect.flatMap(SessionStore, (store) => Effect.flatMap(findSessionId(selector), store.read))

/** Without `all`, self-started sessions that have ended are left out, but for the latest few. */
export const listSessions = Effect.fn("listSessions")(function* ({ all }: { readonly all?: boolean } = {}) {
  const { sessions: records, damaged } = yield* listRecords
  const sessions = records.filter(isListed)
  const corrupt = damaged.map(({ error }) => error)
  const views = yield* reconcile(sessions)
  return { sessions: all ? views : hideEnded(views, sessions, yield* Clock.currentTimeMillis), corrupt }
})

export const showSession = Effect.fn("showSession")(function* (id: SessionId) {
  const session = yield* Effect.tap((yield* SessionStore).read(id), harnessOf)
  return (yield* reconcile([session]))[0] ?? (yield* freshView(session))
})

/** The note conversation, including a failed turn that nobody had noticed yet. Damage is reported and left out. */
export const conversation = Effect.fn("conversation")(function* (id: SessionId) {
  const { notice } = yield* Reporter
  yield* Effect.catchTag(showSession(id), "RecordCorrupt", ({ message }) => notice(`spex: ${message}`))
  const { events, damage } = yield* (yield* SessionStore).salvage(id)
  if (damage !== null) yield* notice(`spex: ${damage.message}`)
  return events.map(withText)
})
