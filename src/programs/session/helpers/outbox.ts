import { Effect, Schedule } from "effect"
import { DeliveryUnconfirmed, RpcFailed, type ServerSilent, type SocketRefused } from "../../../domain/errors/index.ts"
import { inTurn } from "../../../domain/lifecycle.ts"
import { accepted, checked, givenTo, intend, type Message, withdraw } from "../../../domain/outbox.ts"
import type { Session } from "../../../domain/session.ts"
import {
  AppServer,
  type Channel,
  type Connection,
  HookPlane,
  Processes,
  SessionStore,
  type Turn
} from "../../../services/index.ts"
import { blockedByHook, isBusy } from "../../../harnesses/codex/turn-end.ts"
import { change } from "../../helpers/record.ts"

/** An open way to one session's thread. Its user holds the session's ticket. */
export interface Line {
  readonly connection: Connection
  readonly channel: Channel
  readonly sessionId: string
  readonly threadId: string
}

const pauseMs = 25

const current = ({ sessionId }: Line) => Effect.flatMap(SessionStore, (store) => store.read(sessionId))

export const reload = (line: Line, session: Session) =>
  Effect.flatMap(line.channel.settings(line.connection, session), (settings) =>
    line.connection.loadThread(line.threadId, settings)
  )

/** A reply that never came is no refusal. The message is looked for, and never sent again. */
const lookFor = (line: Line, message: Message, cause: SocketRefused | ServerSilent) =>
  Effect.gen(function* () {
    const connection = cause._tag === "ServerSilent" ? line.connection : yield* (yield* AppServer).connect
    const arrived = Effect.gen(function* () {
      const entry = (yield* current(line)).outbox.find(({ id }) => id === message.id)
      if (entry === undefined || entry.state === "read") return true
      return (yield* connection.savedMessages(line.threadId, [message.id])).has(message.id)
    })
    yield* Effect.retry(Effect.filterOrFail(arrived, Boolean), Schedule.spaced(200))
    return { state: "started", turnId: null } as const
  }).pipe(
    Effect.timeout("10 seconds"),
    Effect.scoped,
    Effect.mapError(() => new DeliveryUnconfirmed({ sessionId: line.sessionId, detail: cause.summary }))
  )

/** One try. Null means that Codex certainly did not take the message, because the turn or the thread moved on. */
const offer = (line: Line, message: Message, attempt: number) =>
  Effect.gen(function* () {
    const { connection, threadId } = line
    const [session, state] = [yield* current(line), yield* connection.threadState(threadId)]
    const unanswered = {
      SocketRefused: lookFor.bind(null, line, message),
      ServerSilent: lookFor.bind(null, line, message)
    }

    if (isBusy(state)) {
      // A turn that has passed its Stop gate is about to end, and might store a steer without acting on it.
      if (!inTurn(session) && attempt * pauseMs < 2000) return null
      const turn = yield* connection.lastTurn(threadId)
      if (turn?.status !== "open") return null
      return yield* connection.steerTurn(threadId, turn.id, message).pipe(
        Effect.map((taken) => (taken ? ({ state: "steered", turnId: turn.id } as const) : null)),
        Effect.catchTags(unanswered)
      )
    }

    // A launch has only just checked, and its prompt's id is the session's own.
    if (message.id !== session.id) yield* line.channel.requireReady(connection, session.launcher)
    if (state === "notLoaded") yield* reload(line, session)
    yield* (yield* HookPlane).retract(session)
    return yield* connection.startTurn(threadId, message).pipe(
      // Codex joins a turn that began a moment ago instead of starting another.
      Effect.map((turnId) => ({ state: turnId === session.turn?.id ? "steered" : "started", turnId }) as const),
      Effect.catchTags({ ...unanswered, ThreadUnloaded: () => Effect.succeed(null) })
    )
  })

/** Steers the running turn or starts one, with a message that is already in the outbox. Codex gets it exactly once. */
export const transmit = Effect.fn("transmit")(function* (line: Line, message: Message) {
  for (let attempt = 0; attempt * pauseMs < 20_000; attempt++) {
    const taken = yield* offer(line, message, attempt)
    if (taken !== null) return yield* change(line.sessionId, accepted(message, taken.state, taken.turnId))
    yield* Effect.sleep(pauseMs)
  }
  return yield* new RpcFailed({ method: "turn/steer", detail: "the running turn would take no input for 20 s" })
})

/** Sends a new message. It is taken out of the outbox again if Codex certainly never got it. */
export const sendMessage = (line: Line, text: string) =>
  Effect.gen(function* () {
    const message = { id: yield* (yield* Processes).newId, text }
    yield* change(line.sessionId, intend(message))
    return yield* Effect.tapError(transmit(line, message), ({ _tag }) =>
      _tag === "DeliveryUnconfirmed" || _tag === "StoreFailed"
        ? Effect.void
        : change(line.sessionId, withdraw(message.id))
    )
  })

/** Returns once the message that began a turn is in the saved conversation. */
export const awaitSaved = (line: Line, message: Message) =>
  Effect.gen(function* () {
    const { connection, threadId } = line
    while (true) {
      const turn = yield* connection.lastTurn(threadId)
      if ((yield* connection.savedMessages(threadId, [message.id])).size > 0) return
      if (turn !== null && turn.status !== "open") {
        const detail = turn.status === "completed" ? blockedByHook : (turn.error ?? "its turn was interrupted")
        return yield* new DeliveryUnconfirmed({ sessionId: line.sessionId, detail })
      }
      yield* Effect.sleep(pauseMs)
    }
  }).pipe(
    Effect.timeoutFail({
      duration: "120 seconds",
      onTimeout: () => new DeliveryUnconfirmed({ sessionId: line.sessionId, detail: "it was not saved within 120 s" })
    })
  )

/** The queued messages, oldest first, with their text from the timeline. */
export const queuedMessages = (session: Session) =>
  Effect.gen(function* () {
    const ids = session.outbox.flatMap(({ id, state }) => (state === "queued" ? [id] : []))
    const events = ids.length === 0 ? [] : yield* (yield* SessionStore).timeline(session.id)
    return events.flatMap(
      (event): ReadonlyArray<Message> =>
        event.type === "message" && event.id !== null && ids.includes(event.id)
          ? [{ id: event.id, text: event.text }]
          : []
    )
  })

/**
 * The messages that a loaded thread has read while its file has fallen behind, as it does on a full disk. Codex saves
 * them once it can, so they are lost only if the thread has been loaded afresh since.
 */
const heldInMemory = (session: Session, last: Turn | null) =>
  Effect.gen(function* () {
    if (last !== null && last.status !== "open" && last.id === session.turn?.id) return []
    const events = yield* (yield* SessionStore).timeline(session.id)
    const loadedAt = events.findLastIndex(({ type }) => type === "resumed")
    const sentSince = events.slice(loadedAt + 1).flatMap((event) => (event.type === "message" ? [event.id] : []))
    return session.outbox.flatMap(({ id, state, turnId }) =>
      (state === "started" || state === "read") && turnId !== null && sentSince.includes(id) ? [id] : []
    )
  })

/** Delivers what a dead turn was given but never saved, and says how many messages that was. */
export const redeliver = Effect.fn("redeliver")(function* (line: Line) {
  const { connection, threadId } = line
  const session = yield* current(line)
  if (session.outbox.length === 0 || inTurn(session)) return 0
  const state = yield* connection.threadState(threadId)
  if (isBusy(state)) return 0
  const ids = session.outbox.map(({ id }) => id)
  const saved = yield* connection.savedMessages(threadId, ids)
  const last = yield* connection.lastTurn(threadId)
  // What a hook refused is not offered again.
  const refused = last?.status === "completed" ? givenTo(session, last.id).map(({ id }) => id) : []
  const held = state === "idle" ? yield* heldInMemory(session, last) : []
  const settled = ids.filter((id) => saved.has(id) || !held.includes(id))
  const missing = yield* queuedMessages(yield* change(session.id, checked(settled, new Set([...saved, ...refused]))))
  for (const message of missing) yield* transmit(line, message)
  return missing.length
})
