import { Effect, type Schema } from "effect"
import { type RpcError, ThreadLocked, ThreadMissing, ThreadUnloaded } from "../../domain/errors/index.ts"
import type { Message } from "../../domain/outbox.ts"
import { version } from "../../domain/version.ts"
import type { Connection, ThreadState, Turn } from "../../services/index.ts"
import { makePeer, type Transport } from "./peer.ts"
import { type Method, type Reply, refusals, replies } from "./protocol.ts"

/** Replaces one kind of refusal. */
const on =
  <B, E2>(refusal: keyof typeof refusals, instead: () => Effect.Effect<B, E2>) =>
  <A, E extends { readonly _tag: string }>(call: Effect.Effect<A, E>) =>
    Effect.catchAll(
      call,
      (error): Effect.Effect<B, E | E2> =>
        error._tag === "RpcFailed" && "detail" in error && refusals[refusal].test(String(error.detail))
          ? instead()
          : Effect.fail(error)
    )

const input = ({ id, text }: Message) => ({ input: [{ type: "text", text }], clientUserMessageId: id })

const keyPath = (path: ReadonlyArray<string>) => path.map((key) => `"${key.replace(/["\\]/g, "\\$&")}"`).join(".")

const stateOf = ({ thread: { status } }: Reply<"thread/read">): ThreadState => {
  if (status.type === "active") return status.activeFlags?.length ? "waiting" : "running"
  return status.type === "notLoaded" ? "notLoaded" : "idle"
}

/** A turn that has only just started reads `interrupted` too, so without an end time that word means nothing. */
const turnOf = ({ data: [turn] }: Reply<"thread/turns/list">): Turn | null =>
  turn === undefined
    ? null
    : {
        id: turn.id,
        status:
          turn.status === "inProgress" || (turn.status === "interrupted" && !turn.completedAt) ? "open" : turn.status,
        error: turn.error?.message ?? null
      }

export const openConnection = (transport: Transport): Effect.Effect<Connection, RpcError> =>
  Effect.gen(function* () {
    const peer = makePeer(transport)
    const call = <M extends Method>(method: M, params: object) =>
      peer.call(method, params, replies[method] as Schema.Schema.AnyNoContext) as Effect.Effect<Reply<M>, RpcError>

    yield* call("initialize", { clientInfo: { name: "spex", version } })
    yield* peer.send({ method: "initialized" })

    return {
      loggedIn: Effect.map(call("account/read", {}), (reply) => Boolean(reply.account) || !reply.requiresOpenaiAuth),
      readConfig: (cwd) =>
        Effect.map(call("config/read", { cwd }), ({ config }) => ({
          writableRoots: config.sandbox_workspace_write?.writable_roots ?? [],
          developerInstructions: config.developer_instructions ?? null,
          projectTrust: Object.fromEntries(
            Object.entries(config.projects ?? {}).map(([path, project]) => [path, project.trust_level ?? null])
          ),
          hookKeys: Object.keys(config.hooks?.state ?? {})
        })),
      writeConfig: (edits) =>
        call("config/batchWrite", {
          edits: edits.map(([path, value]) => ({
            keyPath: keyPath(path),
            value,
            mergeStrategy: value === null ? "replace" : "upsert"
          })),
          reloadUserConfig: true
        }).pipe(Effect.map(({ filePath }) => filePath)),
      listHooks: (cwd) =>
        Effect.map(call("hooks/list", { cwds: [cwd] }), ({ data }) => ({
          hooks: data
            .flatMap(({ hooks }) => hooks)
            .map(({ key, command, currentHash, enabled, trustStatus }) => ({
              key,
              command: command ?? null,
              hash: currentHash,
              enabled,
              trusted: trustStatus === "trusted" || trustStatus === "managed"
            })),
          problems: data.flatMap(({ errors, warnings }) => [...errors.map(({ message }) => message), ...warnings])
        })),
      anyThreadLoaded: Effect.map(call("thread/loaded/list", { limit: 1 }), ({ data }) => data.length > 0),

      startThread: (settings) => Effect.map(call("thread/start", settings), ({ thread }) => thread.id),
      loadThread: (threadId, settings) => {
        const resume = call("thread/resume", { threadId, excludeTurns: true, ...settings })
        return resume.pipe(
          on("archived", () => Effect.zipRight(call("thread/unarchive", { threadId }), resume)),
          on("nothingSaved", () => new ThreadMissing({ threadId })),
          on("locked", () => new ThreadLocked({ threadId })),
          Effect.asVoid
        )
      },
      releaseThread: (threadId) =>
        call("thread/archive", { threadId }).pipe(
          on("nothingSaved", () => Effect.void),
          on("locked", () => new ThreadLocked({ threadId })),
          Effect.asVoid
        ),
      threadState: (threadId) =>
        call("thread/read", { threadId }).pipe(
          Effect.map(stateOf),
          on("nothingSaved", () => Effect.succeed("notLoaded" as const))
        ),
      lastTurn: (threadId) =>
        call("thread/turns/list", { threadId, limit: 1, itemsView: "notLoaded" }).pipe(
          Effect.map(turnOf),
          on("nothingSaved", () => Effect.succeed(null))
        ),
      savedMessages: (threadId, ids, since) =>
        Effect.gen(function* () {
          const saved = new Set<string>()
          // The margin allows for the clock having been set back.
          const horizon = Date.parse(since) - 60 * 60_000
          let cursor: string | null | undefined
          do {
            const page = yield* call("thread/items/list", { threadId, cursor, limit: 50, sortDirection: "desc" })
            for (const { item } of page.data) if (item.clientId && ids.includes(item.clientId)) saved.add(item.clientId)
            cursor = (page.data.at(-1)?.completedAtMs ?? horizon) < horizon ? null : page.nextCursor
          } while (cursor && saved.size < ids.length)
          return saved
        }).pipe(on("nothingSaved", () => Effect.succeed(new Set<string>()))),

      startTurn: (threadId, message) =>
        call("turn/start", { threadId, ...input(message) }).pipe(
          Effect.map(({ turn }) => turn.id),
          on("unloaded", () => new ThreadUnloaded({ threadId }))
        ),
      steerTurn: (threadId, expectedTurnId, message) =>
        call("turn/steer", { threadId, expectedTurnId, ...input(message) }).pipe(
          Effect.as(true),
          on("turnMovedOn", () => Effect.succeed(false))
        ),
      interruptTurn: (threadId, turnId) =>
        call("turn/interrupt", { threadId, turnId }).pipe(
          on("turnMovedOn", () => Effect.void),
          Effect.asVoid
        )
    }
  })
