import { Clock, Effect } from "effect"
import { withoutBygones } from "../../domain/hide-ended.ts"
import { select } from "../../domain/selector.ts"
import type { Session } from "../../domain/session.ts"
import type { ServerHealth } from "../../domain/view.ts"
import { Reporter, SessionStore } from "../../services/index.ts"
import { listRecords } from "../helpers/damage.ts"
import { reconcile } from "./helpers/reconcile.ts"
import { channelOf, harnessOf } from "../helpers/registry.ts"
import { view } from "../helpers/views.ts"

/**
 * It finds a session whose record is damaged too. An id, or a prefix as long as the one that `ls` prints, is found
 * without reading any record.
 */
export const findSessionId = Effect.fn("findSessionId")(function* (selector: string) {
  const store = yield* SessionStore
  const [id, rival] = selector.length < 6 ? [] : (yield* store.ids).filter((one) => one.startsWith(selector))
  if (id !== undefined && rival === undefined) return id
  const { sessions, damaged } = yield* store.list
  return (yield* select([...sessions, ...damaged.map((one) => one.identity ?? one)], selector)).id
})

export const findSession = (selector: string) =>
  Effect.flatMap(SessionStore, (store) => Effect.flatMap(findSessionId(selector), store.read))

/** The view of a record that a command has just written, and so needs no reconciling. */
export const freshView = (session: Session) =>
  Effect.gen(function* () {
    const server: ServerHealth = !session.stopped && channelOf(yield* harnessOf(session), session) ? "up" : null
    return yield* view(session, server)
  })

/** Without `all`, self-started sessions that have ended are left out, but for the latest few. */
export const listSessions = Effect.fn("listSessions")(function* ({ all }: { readonly all?: boolean } = {}) {
  const { sessions, damaged } = yield* listRecords
  const corrupt = damaged.map(({ error }) => error)
  const views = yield* reconcile(sessions)
  return { sessions: all ? views : withoutBygones(views, sessions, yield* Clock.currentTimeMillis), corrupt }
})

export const showSession = Effect.fn("showSession")(function* (id: string) {
  const session = yield* Effect.tap((yield* SessionStore).read(id), harnessOf)
  return (yield* reconcile([session]))[0] ?? (yield* freshView(session))
})

/** The note conversation, including a failed turn that nobody had noticed yet. Damage is reported and left out. */
export const conversation = Effect.fn("conversation")(function* (id: string) {
  const { notice } = yield* Reporter
  yield* Effect.catchTag(showSession(id), "RecordCorrupt", ({ message }) => notice(`spex: ${message}`))
  const { events, damage } = yield* (yield* SessionStore).salvage(id)
  if (damage !== null) yield* notice(`spex: ${damage.message}`)
  return events
})
