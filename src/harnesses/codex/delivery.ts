/** Getting a message into a thread, and finding out whether Codex saved it. */

import { Effect, Schedule } from "effect"
import {
  DeliveryUnconfirmed,
  RpcFailed,
  type ServerSilent,
  type SocketRefused,
  ThreadUnloaded
} from "../../domain/errors/index.ts"
import type { NativeId, SessionId } from "../../domain/ids.ts"
import { idsOfTexts } from "../../domain/prompt-match.ts"
import type { Message } from "../../domain/record/outbox.ts"
import { givenTo } from "../../domain/record/outbox.ts"
import { firstPrompt, inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { AppServer, HookPlane, SessionStore } from "../../services/index.ts"
import type { Connection, Turn } from "./client/contract.ts"
import { requireReady } from "./launch.ts"
import { requireProxy, threadSettings } from "./thread-settings.ts"
import { blockedByHook, isBusy } from "./turn-end.ts"

/** One session's thread, over an open connection. */
export interface Thread {
  readonly connection: Connection
  readonly sessionId: SessionId
  readonly threadId: NativeId
}

const pauseMs = 25

const current = ({ sessionId }: Thread) => Effect.flatMap(SessionStore, (store) => store.read(sessionId))

export const reload = (thread: Thread, session: Session) =>
  Effect.flatMap(threadSettings(thread.connection, session), (settings) =>
    Effect.zipRight(
      thread.connection.loadThread(thread.threadId, settings),
      requireProxy(thread.connection, thread.threadId, settings)
    )
  )

/** A lost reply doesn't mean that Codex refused the message. So the message is looked for, and never sent again. */
const lookFor = (thread: Thread, message: Message, cause: SocketRefused | ServerSilent) =>
  Effect.gen(function* () {
    const connection = cause._tag === "ServerSilent" ? thread.connection : yield* (yield* AppServer).connect
    const arrived = Effect.gen(function* () {
      const entry = (yield* current(thread)).agent.outbox.find(({ id }) => id === message.id)
      if (entry === undefined || entry.state === "read") return true
      return (yield* connection.savedMessages(thread.threadId, [message.id])).has(message.id)
    })
    yield* Effect.retry(Effect.filterOrFail(arrived, Boolean), Schedule.spaced(200))
    return { state: "started", turnId: null } as const
  }).pipe(
    Effect.timeout("10 seconds"),
    Effect.scoped,
    Effect.mapError(() => new DeliveryUnconfirmed({ sessionId: thread.sessionId, detail: cause.summary, cause }))
  )

/** One try. Null means that Codex certainly did not take the message, because the turn or the thread moved on. */
const offer = (thread: Thread, message: Message, attempt: number) =>
  Effect.gen(function* () {
    const { connection, threadId } = thread
    const [session, state] = [yield* current(thread), yield* connection.threadState(threadId)]
    const unanswered = {
      SocketRefused: lookFor.bind(null, thread, message),
      ServerSilent: lookFor.bind(null, thread, message)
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

    // A launch has only just made this check. Its prompt is known by having the session's own id.
    if (message.id !== session.id) yield* requireReady(connection, session.launcher)
    if (state === "notLoaded") {
      // If Codex never saved the first prompt, nothing is lost, and a resume starts the thread afresh.
      yield* Effect.catchTag(reload(thread, session), "ThreadMissing", (missing) =>
        Effect.fail(firstPrompt(session) ? new ThreadUnloaded({ threadId, sessionId: session.id }) : missing)
      )
    }
    yield* (yield* HookPlane).retract(session)
    return yield* connection.startTurn(threadId, message).pipe(
      // Codex joins a turn that began a moment ago instead of starting another.
      Effect.map((turnId) => ({ state: turnId === session.agent.turn?.id ? "steered" : "started", turnId }) as const),
      Effect.catchTags({ ...unanswered, ThreadUnloaded: () => Effect.succeed(null) })
    )
  })

/** Codex gets the message exactly once. */
export const steerOrStartTurn = Effect.fn("steerOrStartTurn")(function* (thread: Thread, message: Message) {
  for (let attempt = 0; attempt * pauseMs < 20_000; attempt++) {
    const taken = yield* offer(thread, message, attempt)
    if (taken !== null) return taken
    yield* Effect.sleep(pauseMs)
  }
  return yield* new RpcFailed({ method: "turn/steer", detail: "the running turn would take no input for 20 s" })
})

/** Returns once the message that began a turn is in the saved conversation. */
export const awaitSaved = (thread: Thread, message: Message) =>
  Effect.gen(function* () {
    const { connection, threadId } = thread
    while (true) {
      const turn = yield* connection.lastTurn(threadId)
      if ((yield* connection.savedMessages(threadId, [message.id])).size > 0) return
      if (turn !== null && turn.status !== "open") {
        const detail = turn.status === "completed" ? blockedByHook : (turn.error ?? "its turn was interrupted")
        return yield* new DeliveryUnconfirmed({ sessionId: thread.sessionId, detail })
      }
      yield* Effect.sleep(pauseMs)
    }
  }).pipe(
    Effect.timeoutFail({
      duration: "120 seconds",
      onTimeout: () => new DeliveryUnconfirmed({ sessionId: thread.sessionId, detail: "it was not saved within 120 s" })
    })
  )

/**
 * The messages that a loaded thread has read while its file has fallen behind, as it does on a full disk. Codex saves
 * them once it can, so they are lost only if the thread has been loaded afresh since.
 */
const heldInMemory = (session: Session, last: Turn | null) =>
  Effect.gen(function* () {
    if (last !== null && last.status !== "open" && last.id === session.agent.turn?.id) return []
    const events = yield* (yield* SessionStore).timeline(session.id)
    const loadedAt = events.findLastIndex(({ type }) => type === "resumed")
    const sentSince = events.slice(loadedAt + 1).flatMap((event) => (event.type === "message" ? [event.id] : []))
    return session.agent.outbox.flatMap(({ id, state, turnId }) =>
      (state === "started" || state === "read") && turnId !== null && sentSince.includes(id) ? [id] : []
    )
  })

export const wasSaved = ({ connection, threadId }: Thread, session: Session) =>
  Effect.gen(function* () {
    const state = yield* connection.threadState(threadId)
    if (isBusy(state)) return null
    const ids = session.agent.outbox.map(({ id }) => id)
    const byId = yield* connection.savedMessages(threadId, ids)
    const unfound = session.agent.outbox.filter(({ id, state }) => !byId.has(id) && state !== "queued")
    const byText = unfound.length === 0 ? [] : idsOfTexts(unfound, yield* connection.halfSavedTexts(threadId))
    const saved = new Set([...byId, ...byText])
    const last = yield* connection.lastTurn(threadId)
    // What a hook refused is not offered again.
    const refused = last?.status === "completed" ? givenTo(session, last.id).map(({ id }) => id) : []
    const held = state === "idle" ? yield* heldInMemory(session, last) : []
    return { checked: ids.filter((id) => saved.has(id) || !held.includes(id)), saved: new Set([...saved, ...refused]) }
  })
