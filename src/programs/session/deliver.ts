import { Effect } from "effect"
import { SessionStopped, SocketRefused, ThreadUnloaded, WorktreeMissing } from "../../domain/errors/index.ts"
import { inTurn, mayBeInTurn } from "../../domain/lifecycle.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { count } from "../../domain/naming.ts"
import { intend, withdraw } from "../../domain/outbox.ts"
import type { Session } from "../../domain/session.ts"
import { amend } from "../../domain/transition.ts"
import { AppServer, Files, HookPlane, Processes, Reporter, SessionStore } from "../../services/index.ts"
import { refreshNotify } from "../helpers/config.ts"
import { migrateBetweenTurns } from "./helpers/migrate.ts"
import { reconcileThread } from "../observe/helpers/reconcile.ts"
import { change } from "../helpers/record.ts"
import { requireChannel } from "../helpers/registry.ts"
import { freshView } from "../observe/sessions.ts"
import { type Line, redeliver, reload, transmit } from "./helpers/outbox.ts"
import { refreshGitFolder } from "./helpers/worktree.ts"

/** Takes the ticket, which keeps a stop or a close from running in between, and connects to the session's thread. */
export const openLine = Effect.fn("openLine")(function* (sessionId: string) {
  const store = yield* SessionStore
  const channel = yield* requireChannel(yield* store.read(sessionId))
  yield* store.acquireTicket(sessionId)
  const session = yield* store.read(sessionId)
  if (session.stopped) return yield* new SessionStopped({ sessionId })
  const connection = yield* (yield* AppServer).connect.pipe(
    Effect.catchTag("SocketRefused", ({ detail }) => new SocketRefused({ detail, sessionId }))
  )
  if (session.nativeId === null) return yield* new ThreadUnloaded({ threadId: null, sessionId })
  return { session, line: { connection, channel, sessionId, threadId: session.nativeId } satisfies Line }
})

/** Gets the worktree ready for a turn, unless one is running. */
export const prepareForTurn = (line: Line, session: Session) =>
  Effect.gen(function* () {
    if (inTurn(session)) return
    if (!(yield* (yield* Files).exists(session.worktree))) return yield* new WorktreeMissing({ sessionId: session.id })
    // Unloading the thread has cut off whatever was showing it.
    if ((yield* migrateBetweenTurns(line.connection, session)) && session.process !== null) {
      yield* reload(line, session)
      yield* line.channel.dismiss(session)
      const process = yield* line.channel.present(session, (yield* (yield* AppServer).prove).socket)
      yield* change(session.id, amend({ process }))
    }
    yield* refreshGitFolder(session)
  })

/** Settles a turn that died unnoticed, and delivers what it never saved. */
const catchUp = (line: Line, session: Session) =>
  Effect.gen(function* () {
    yield* prepareForTurn(line, mayBeInTurn(session) ? yield* reconcileThread(line.connection, session) : session)
    const messages = yield* redeliver(line)
    if (messages === 0) return
    yield* (yield* Reporter).notice(`Delivered ${count(messages, "earlier message")} that the agent never got.`)
  })

export const deliverBacklog = Effect.fn("deliverBacklog")(function* (sessionId: string) {
  const { session, line } = yield* openLine(sessionId)
  yield* catchUp(line, session)
  return yield* (yield* SessionStore).read(sessionId)
}, Effect.scoped)

/** Success means that Codex accepted the message, once. There is no other route to fall back on. */
export const deliver = Effect.fn("deliver")(function* (sessionId: string, text: string) {
  yield* checkText("message", text, limits.messageCharacters)
  const { session, line } = yield* openLine(sessionId)
  yield* refreshNotify
  yield* (yield* HookPlane).install
  yield* catchUp(line, session)

  const message = { id: yield* (yield* Processes).newId, text }
  yield* change(sessionId, intend(message))
  const delivered = yield* Effect.tapError(transmit(line, message), ({ _tag }) =>
    _tag === "DeliveryUnconfirmed" || _tag === "StoreFailed" ? Effect.void : change(sessionId, withdraw(message.id))
  )
  return yield* freshView(delivered)
}, Effect.scoped)
