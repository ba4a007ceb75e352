import { Effect, Either, Redacted } from "effect"
import {
  type RpcError,
  RpcFailed,
  ServerSilent,
  SocketRefused,
  ThreadLocked,
  ThreadMissing,
  ThreadUnloaded
} from "../../../domain/errors/index.ts"
import type { World } from "../../../layers/fake/world.ts"
import type { Connection } from "../client/contract.ts"
import { userConfigOf } from "../client/user-config.ts"
import type { FakeThread } from "./server-state.ts"

export const connection = ({ server, step, nextId }: World, isOpen: Effect.Effect<boolean>): Connection => {
  const attempt = <A, E>(method: string, act: () => Effect.Effect<A, E>): Effect.Effect<A, E | RpcError> =>
    Effect.gen(function* () {
      const silence = Effect.delay(new ServerSilent({ method }), "20 seconds")
      yield* step(method)
      if (!(yield* isOpen)) return yield* new SocketRefused({ detail: "it closed the connection" })
      if (server.silent) return yield* silence
      if (server.refuses.has(method)) return yield* new RpcFailed({ method, detail: "refused by the fake" })
      const result = yield* act()
      return server.dropsReplyTo.has(method) ? yield* silence : result
    })
  const call = <A>(method: string, act: () => A) => attempt(method, () => Effect.sync(act))
  const onThread = <A>(method: string, id: string, act: (thread: FakeThread | undefined) => A) =>
    call(method, () => act(server.threads.get(id)))

  const unanswered = (id: string) =>
    server.requests.filter(({ key, threadId }) => threadId === id && !server.decisions.has(key))
  const stateOf = (id: string, thread: FakeThread | undefined) => {
    if (thread?.running) return unanswered(id).length > 0 && server.flagsRequests ? "waiting" : "running"
    return thread?.loaded ? "idle" : "notLoaded"
  }

  return {
    version: "1.0.0",
    home: "/home",
    loggedIn: call("getAuthStatus", () => server.loggedIn),
    login: call("getAuthStatus", () => ({
      kind: server.loggedIn ? "apiKey" : "missing",
      identity: Redacted.make("key"),
      isInFile: server.loggedIn
    })),
    useApiKey: () => call("account/login/start", () => {}),
    tryPromptHook: () => call("turn/start", () => ({ blocked: false, said: "" })),
    listen: (listener) =>
      Effect.acquireRelease(
        Effect.sync(() => void server.listeners.add(listener)),
        () => Effect.sync(() => server.listeners.delete(listener))
      ),
    openQuestion: () => Effect.succeed(null),
    limitReset: () => Effect.succeed(null),
    retryReason: () => Effect.succeed(null),
    readConfig: () => call("config/read", () => userConfigOf({ config: {} })),
    readOnlyConfig: Effect.succeed(null),
    writeConfig: () => call("config/batchWrite", () => "/home/config.toml"),
    setSkillFolders: () => Effect.void,
    hasFeature: (_, name) => Effect.sync(() => !server.refuses.has(name)),
    listHooks: () => call("hooks/list", () => server.hooks),
    anyThreadLoaded: call("thread/loaded/list", () => [...server.threads.values()].some(({ loaded }) => loaded)),
    anyTurnRunning: call("thread/loaded/list", () => [...server.threads.values()].some(({ running }) => running)),
    startThread: (settings) =>
      call("thread/start", () => {
        const id = nextId()
        server.threads.set(id, {
          loaded: true,
          settings,
          saved: [],
          unread: [],
          turn: null,
          running: false,
          lockedElsewhere: false
        })
        return id
      }),
    loadThread: (threadId, settings) =>
      attempt("thread/resume", (): Effect.Effect<void, ThreadMissing | ThreadLocked> => {
        const thread = server.threads.get(threadId)
        if (!thread?.turn) return new ThreadMissing({ threadId })
        if (thread.lockedElsewhere) return new ThreadLocked({ threadId })
        return Effect.sync(() => void (thread.loaded || Object.assign(thread, { loaded: true, settings })))
      }),
    releaseThread: (id) =>
      onThread("thread/archive", id, (thread) => {
        if (thread === undefined) return
        server.endTurn(thread, "interrupted")
        server.unload(thread)
      }),
    threadState: (id) => onThread("thread/read", id, (thread) => stateOf(id, thread)),
    runningAmong: (ids) =>
      call("thread/list", () => new Set(ids.filter((id) => stateOf(id, server.threads.get(id)) === "running"))),
    summary: (threadId) =>
      attempt("thread/read", () => {
        const thread = server.threads.get(threadId)
        if (thread === undefined) return new ThreadMissing({ threadId })
        const task = thread.saved[0]?.text ?? ""
        return Effect.succeed({
          state: stateOf(threadId, thread),
          role: null,
          task,
          startedAt: 0,
          turn: thread.turn,
          endedAt: null,
          lastMessage: null
        })
      }),
    subagents: (parent) =>
      call("thread/list", () =>
        [...server.threads].flatMap(([id, one]) => (one.parent === parent ? [{ id, state: stateOf(id, one) }] : []))
      ),
    activities: (threadId, { newestFirst, cursor, limit }) =>
      onThread("thread/items/list", threadId, (thread) => {
        const saved = (newestFirst ? thread?.saved.toReversed() : thread?.saved) ?? []
        const end = Number(cursor) + limit
        return {
          entries: saved.slice(Number(cursor), end).map(({ id, text, kind = "prompt" }) => ({
            activity: { id, at: null, kind, text, detail: null },
            spawned: []
          })),
          next: end < saved.length ? String(end) : null
        }
      }),
    runningCommands: () => call("thread/backgroundTerminals/list", () => []),
    endCommands: () => call("thread/backgroundTerminals/clean", () => {}),
    usage: () => call("thread/read", () => null),
    requests: (ids) =>
      call("requests", () =>
        ids.flatMap(unanswered).map((request) => ({
          ...request,
          decide: (decision) => Either.right(call("decision", () => void server.decisions.set(request.key, decision)))
        }))
      ),
    lastTurn: (id) => onThread("thread/turns/list", id, (thread) => thread?.turn ?? null),
    holdThread: (id) => onThread("thread/read", id, (thread) => stateOf(id, thread) !== "notLoaded"),
    halfSavedTexts: () => Effect.succeed([]),
    savedMessages: (id, ids) =>
      onThread(
        "thread/items/list",
        id,
        (thread) => new Set(ids.filter((one) => thread?.saved.some((saved) => saved.id === one)))
      ),
    startTurn: (threadId, message) =>
      attempt("turn/start", () => {
        const thread = server.threads.get(threadId)
        if (!thread?.loaded) return new ThreadUnloaded({ threadId })
        ;(thread.running ? thread.unread : thread.saved).push(message)
        const turn = (thread.running && thread.turn) || { id: nextId(), status: "open", error: null }
        Object.assign(thread, { running: true, turn })
        return Effect.succeed(turn.id)
      }),
    steerTurn: (id, turnId, message) =>
      onThread(
        "turn/steer",
        id,
        (thread) => thread?.running === true && thread.turn?.id === turnId && thread.unread.push(message) > 0
      ),
    interruptTurn: (id, turnId) =>
      onThread("turn/interrupt", id, (thread) => {
        if (thread?.turn?.id === turnId) server.endTurn(thread, "interrupted")
      })
  }
}
