/** Reading threads. Nothing here loads one: a load without the session's settings would silently drop them. */
import { Array as Arr, Effect, Predicate, Schema } from "effect"
import { ThreadMissing } from "../../../domain/errors/index.ts"
import type { NativeId } from "../../../domain/ids.ts"
import type { Activity } from "../../../domain/observation.ts"
import { onFile } from "../../../layers/node/disk.ts"
import { type Call, on } from "./call.ts"
import type { ThreadReader, ThreadState, Turn } from "./contract.ts"
import { activityOf, knownItems, spawnedBy, taskName } from "./items.ts"
import type { Reply } from "./protocol.ts"
import { usageIn } from "./rollout.ts"

const stateOf = ({ status }: Reply<"thread/read">["thread"]): ThreadState => {
  if (status.type === "active") return status.activeFlags?.length ? "waiting" : "running"
  return status.type === "notLoaded" ? "notLoaded" : "idle"
}

const hasStatus = Schema.is(Schema.Struct({ httpStatusCode: Schema.Number }))

/** Codex gives either a bare name, or an object whose only key is the name. */
const errorCode = (info: unknown) => {
  const [code = "", facts] = Predicate.isRecord(info) ? (Object.entries(info)[0] ?? []) : [String(info)]
  return { code, httpStatus: hasStatus(facts) ? facts.httpStatusCode : null }
}

/** A turn that has only just started reads `interrupted` too, so that status means nothing without an end time. */
const turnOf = (turn: Reply<"thread/turns/list">["data"][number]): Turn => ({
  id: turn.id,
  status: turn.status === "inProgress" || (turn.status === "interrupted" && !turn.completedAt) ? "open" : turn.status,
  error: turn.error?.message ?? null,
  ...(turn.error && { failure: { ...errorCode(turn.error.codexErrorInfo), endedAt: (turn.completedAt ?? 0) * 1000 } })
})

const isNamedTask = Schema.is(
  Schema.Struct({ subAgent: Schema.Struct({ thread_spawn: Schema.Struct({ agent_path: Schema.String }) }) })
)

/** A real model encrypts the task that it gives a sub-agent, so only the task's name can be read. */
const taskOf = ({ source, preview }: Reply<"thread/read">["thread"]) =>
  isNamedTask(source) ? taskName(source.subAgent.thread_spawn.agent_path) : preview

/** What a running turn has begun is not saved yet, and only a subscriber is told of it. The thread must be busy. */
export const unfinishedItems = (call: Call, threadId: NativeId) =>
  call("thread/resume", { threadId, excludeTurns: true, initialTurnsPage: { limit: 1, itemsView: "full" } }).pipe(
    Effect.map(({ initialTurnsPage }) =>
      knownItems(initialTurnsPage?.data[0]?.items).filter((item) => "status" in item && item.status === "inProgress")
    ),
    on("archived", () => Effect.succeed([]))
  )

/** What `read` finds in a thread's saved file. Null if the thread has none. */
export const fromThreadFile = <A>(call: Call, threadId: NativeId, read: (path: string) => A) =>
  call("thread/read", { threadId }).pipe(
    Effect.flatMap(({ thread: { path } }) => (path ? onFile(path, () => read(path)) : Effect.succeed(null))),
    on("nothingSaved", () => Effect.succeed(null))
  )

export const threadReader = (call: Call): ThreadReader => {
  const read = (threadId: NativeId) => Effect.map(call("thread/read", { threadId }), ({ thread }) => thread)

  const latestTurn = (threadId: NativeId, itemsView: string) =>
    call("thread/turns/list", { threadId, limit: 1, itemsView }).pipe(
      Effect.map(({ data }) => data[0]),
      on("nothingSaved", () => Effect.succeed(undefined))
    )

  const threadState = (threadId: NativeId) =>
    Effect.map(read(threadId), stateOf).pipe(on("nothingSaved", () => Effect.succeed("notLoaded" as const)))

  /** By item id. Null is a command that an earlier turn left running. */
  const begun = new Map<string, Activity | null>()

  return {
    threadState,
    runningAmong: (threadIds) =>
      Effect.forEach(Arr.chunksOf(threadIds, 100), (includedThreadIds) =>
        call("thread/list", { includedThreadIds, limit: 100, modelProviders: [], useStateDbOnly: true })
      ).pipe(
        Effect.map((pages) => pages.flatMap(({ data }) => data).filter((thread) => stateOf(thread) === "running")),
        Effect.map((running) => new Set(running.map(({ id }) => id)))
      ),
    lastTurn: (threadId) => Effect.map(latestTurn(threadId, "notLoaded"), (turn) => (turn ? turnOf(turn) : null)),
    summary: (threadId) =>
      Effect.gen(function* () {
        const thread = yield* read(threadId).pipe(on("nothingSaved", () => new ThreadMissing({ threadId })))
        const turn = yield* latestTurn(threadId, "summary")
        return {
          state: stateOf(thread),
          role: thread.agentRole ?? null,
          task: taskOf(thread),
          startedAt: thread.createdAt * 1000,
          turn: turn ? turnOf(turn) : null,
          endedAt: turn?.completedAt ? turn.completedAt * 1000 : null,
          lastMessage:
            knownItems(turn?.items)
              .flatMap((item) => (item.type === "agentMessage" ? [item.text] : []))
              .at(-1) ?? null
        }
      }),
    subagents: (ancestorThreadId, archived = false) =>
      Effect.gen(function* () {
        const filter = { ancestorThreadId, archived, modelProviders: [], useStateDbOnly: true, sortDirection: "asc" }
        const found = []
        let cursor: string | null | undefined
        do {
          const page = yield* call("thread/list", { ...filter, cursor, limit: 100 })
          found.push(...page.data.map((thread) => ({ id: thread.id, state: stateOf(thread) })))
          cursor = page.nextCursor
        } while (cursor)
        return found
      }),
    activities: (threadId, { newestFirst, cursor, limit }) =>
      call("thread/items/list", { threadId, cursor, limit, sortDirection: newestFirst ? "desc" : "asc" }).pipe(
        Effect.map(({ data, nextCursor }) => ({
          entries: data.flatMap(({ item: raw, completedAtMs }) =>
            knownItems([raw]).map((item) => ({
              activity: activityOf(item, completedAtMs),
              spawned: spawnedBy(item)
            }))
          ),
          next: nextCursor ?? null
        })),
        on("nothingSaved", () => Effect.succeed({ entries: [], next: null }))
      ),
    runningCommands: (threadId) =>
      Effect.gen(function* () {
        if (!["running", "waiting"].includes(yield* threadState(threadId))) return []
        const ids = (yield* call("thread/backgroundTerminals/list", { threadId })).data.map(({ itemId }) => itemId)
        if (ids.some((id) => !begun.has(id))) {
          for (const id of ids) begun.set(id, null)
          for (const item of yield* unfinishedItems(call, threadId)) {
            if (item.type === "commandExecution") begun.set(item.id, activityOf(item, item.startedAtMs))
          }
        }
        return ids.flatMap((id) => begun.get(id) ?? [])
      }).pipe(on("unloaded", () => Effect.succeed([]))),
    usage: (threadId) => fromThreadFile(call, threadId, usageIn)
  }
}
