import { Clock, Effect } from "effect"
import { withoutBygones } from "../domain/bygones.ts"
import { select } from "../domain/selector.ts"
import type { Session } from "../domain/session.ts"
import type { ServerHealth } from "../domain/view.ts"
import { SessionStore } from "../services/index.ts"
import { reconcile } from "./reconcile.ts"
import { channelOf, harnessOf } from "./registry.ts"
import { view } from "./views.ts"

/** An id, or a prefix as long as the one that `ls` prints, is found without reading any other record. */
export const findSession = Effect.fn("findSession")(function* (selector: string) {
  const store = yield* SessionStore
  const [id, rival] = selector.length < 6 ? [] : (yield* store.ids).filter((one) => one.startsWith(selector))
  return id !== undefined && rival === undefined
    ? yield* store.read(id)
    : yield* select((yield* store.list).sessions, selector)
})

/** The view of a record that a command has just written, and so needs no reconciling. */
export const freshView = (session: Session) =>
  Effect.gen(function* () {
    const server: ServerHealth = !session.stopped && channelOf(yield* harnessOf(session), session) ? "up" : null
    return yield* view(session, server)
  })

/** Without `all`, self-started sessions that have ended are left out, but for the latest few. */
export const listSessions = Effect.fn("listSessions")(function* ({ all }: { readonly all?: boolean } = {}) {
  const { sessions, corrupt } = yield* (yield* SessionStore).list
  const views = yield* reconcile(sessions)
  return { sessions: all ? views : withoutBygones(views, sessions, yield* Clock.currentTimeMillis), corrupt }
})

export const showSession = Effect.fn("showSession")(function* (id: string) {
  const session = yield* (yield* SessionStore).read(id)
  return (yield* reconcile([session]))[0] ?? (yield* freshView(session))
})

/** The note conversation, including a failed turn that nobody had noticed yet. */
export const conversation = Effect.fn("conversation")(function* (id: string) {
  yield* showSession(id)
  return yield* (yield* SessionStore).timeline(id)
})
