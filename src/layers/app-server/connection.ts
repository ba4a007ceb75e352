import { Effect, type Scope } from "effect"
import { type RpcError, ServerSilent, ThreadUnloaded } from "../../domain/errors/index.ts"
import { versionIn } from "../../domain/finding.ts"
import type { Message } from "../../domain/outbox.ts"
import { version } from "../../domain/version.ts"
import type { Connection } from "../../services/index.ts"
import { callOver, on } from "./call.ts"
import { openInbox } from "./inbox.ts"
import { threadLoader } from "./loading.ts"
import { makePeer, type Transport } from "./peer.ts"
import { threadReader } from "./threads.ts"
import { userConfigOf } from "./user-config.ts"

const input = ({ id, text }: Message) => ({ input: [{ type: "text", text }], clientUserMessageId: id })

const keyPath = (path: ReadonlyArray<string>) => path.map((key) => `"${key.replace(/["\\]/g, "\\$&")}"`).join(".")

/** Without this, Codex hides the extra permissions that a request asks for, and has no call to end commands. */
const capabilities = { experimentalApi: true }

export const openConnection = (transport: Transport): Effect.Effect<Connection, RpcError, Scope.Scope> =>
  Effect.gen(function* () {
    const peer = makePeer(transport)
    const call = callOver(peer)
    const requests = yield* openInbox(peer, call)

    const { userAgent } = yield* call("initialize", { clientInfo: { name: "spex", version }, capabilities })
    yield* peer.send({ method: "initialized" })

    const reader = threadReader(call)
    const { holdThread, ...loader } = threadLoader(peer, call, reader)

    return {
      ...reader,
      ...loader,
      requests,
      version: versionIn(userAgent),
      loggedIn: Effect.map(call("account/read", {}), (reply) => Boolean(reply.account) || !reply.requiresOpenaiAuth),
      readConfig: (cwd) => Effect.map(call("config/read", { cwd }), userConfigOf),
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
            .map(({ key, eventName, command, currentHash, enabled, trustStatus }) => ({
              key,
              atStop: eventName === "stop",
              command: command ?? null,
              hash: currentHash,
              enabled,
              trusted: trustStatus === "trusted" || trustStatus === "managed"
            })),
          problems: data.flatMap(({ errors, warnings }) => [...errors.map(({ message }) => message), ...warnings])
        })),
      anyThreadLoaded: Effect.map(call("thread/loaded/list", { limit: 1 }), ({ data }) => data.length > 0),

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
        holdThread(threadId).pipe(
          Effect.filterOrFail(Boolean, () => new ThreadUnloaded({ threadId })),
          Effect.zipRight(call("turn/start", { threadId, ...input(message) })),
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
        ),
      endCommands: (threadId) =>
        Effect.gen(function* () {
          yield* call("thread/backgroundTerminals/clean", { threadId })
          while ((yield* call("thread/backgroundTerminals/list", { threadId })).data.length > 0) yield* Effect.sleep(25)
        }).pipe(
          on("unloaded", () => Effect.void),
          Effect.timeoutFail({
            duration: "20 seconds",
            onTimeout: () => new ServerSilent({ method: "a call to end commands" })
          })
        )
    }
  })
