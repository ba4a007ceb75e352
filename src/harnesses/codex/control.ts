import { Effect, Schedule } from "effect"
import { SocketRefused, ThreadUnloaded } from "../../domain/errors/index.ts"
import type { NativeId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import { AppServer, type Control, type Line, Panes } from "../../services/index.ts"
import type { Connection } from "./client/contract.ts"
import type { Thread } from "./delivery.ts"
import { reload, steerOrStartTurn, wasSaved } from "./delivery.ts"
import { prepareResume } from "./fence.ts"
import { turnStateOf } from "./inspect.ts"
import { terminalInterface } from "./pane.ts"
import { busySubagents, pendingRequests } from "./requests.ts"
import { isBusy } from "./turn-end.ts"

const pauseMs = 25

/**
 * Interrupts a thread, and says whether it was busy. Codex leaves an interrupted turn's commands running, so they are
 * ended too.
 */
const cutShort = (connection: Connection, threadId: NativeId) =>
  Effect.gen(function* () {
    const busy = Effect.map(connection.threadState(threadId), isBusy)
    if (!(yield* busy)) return false
    // A sub-agent that nobody has subscribed to reports nothing, not even that it has stopped.
    yield* connection.requests([threadId])
    do {
      const turn = yield* connection.lastTurn(threadId)
      if (turn?.status === "open") yield* connection.interruptTurn(threadId, turn.id)
      else yield* Effect.sleep(pauseMs)
    } while (yield* busy)
    yield* connection.endCommands(threadId)
    return true
  })

const connectTo = ({ id: sessionId, agent: { nativeId } }: Session) =>
  Effect.gen(function* () {
    const connection = yield* (yield* AppServer).connect.pipe(
      Effect.catchTag("SocketRefused", (cause) => new SocketRefused({ detail: cause.detail, sessionId, cause }))
    )
    if (nativeId === null) return yield* new ThreadUnloaded({ threadId: null, sessionId })
    return { connection, sessionId, threadId: nativeId } satisfies Thread
  })

const lineTo = (thread: Thread): Line => {
  const { connection, threadId } = thread
  return {
    inspect: (session) => turnStateOf(connection, session),
    requests: (session) =>
      Effect.flatMap(connection.threadState(threadId), (state) =>
        pendingRequests(connection, session, threadId, state)
      ),
    send: (message) => steerOrStartTurn(thread, message),
    wasSaved: (session) => wasSaved(thread, session),
    interrupt: Effect.gen(function* () {
      let wasBusy = yield* cutShort(connection, threadId)
      for (const child of yield* busySubagents(connection, threadId))
        wasBusy = (yield* cutShort(connection, child)) || wasBusy
      return wasBusy
    })
  }
}

/** Left to load the thread itself, Codex's interface would do so without the session's settings. */
const keepLoaded = (session: Session) =>
  Effect.gen(function* () {
    const server = yield* AppServer
    yield* reload(
      { connection: yield* server.connect, sessionId: session.id, threadId: session.agent.nativeId ?? "" },
      session
    )
    return (yield* server.prove).socket
  })

/** `attach` opens Codex's interface in the caller's own terminal. */
export const control: Control = {
  open: (session) => Effect.map(connectTo(session), lineTo),
  staysBusy: ({ agent: { nativeId } }, patienceMs) =>
    Effect.gen(function* () {
      const server = yield* AppServer
      if (nativeId === null || (yield* server.status).verdict === "dead") return false
      const busy = Effect.map((yield* server.connect).threadState(nativeId), isBusy)
      yield* Effect.repeat(busy, {
        while: Boolean,
        schedule: Schedule.intersect(Schedule.spaced(pauseMs), Schedule.recurs(patienceMs / pauseMs))
      })
      return yield* busy
    }).pipe(Effect.scoped),
  prepareResume,
  attach: (session) => Effect.map(keepLoaded(session), (socket) => ({ argv: terminalInterface(session, socket) }))
}

/** `attach` joins the pane that already shows the session. */
export const paneControl: Control = {
  ...control,
  attach: (session) =>
    Effect.gen(function* () {
      // An interface that is still starting exits if its thread is unloaded meanwhile, or is loaded again.
      if (!(yield* (yield* (yield* AppServer).connect).holdThread(session.agent.nativeId ?? "")))
        yield* keepLoaded(session)
      return { argv: (yield* Panes).attachCommand(session.id) }
    })
}
