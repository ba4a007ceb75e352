import { Effect, type Scope } from "effect"
import { type RpcError, ServerSilent, ThreadUnloaded } from "../../../domain/errors/index.ts"
import { versionIn } from "../../../domain/finding.ts"
import type { Message } from "../../../domain/record/outbox.ts"
import { version } from "../../../domain/version.ts"
import { makePeer, type Transport } from "../../../layers/rpc/peer.ts"
import { callOver, on } from "./call.ts"
import type { Connection, ThreadSettings } from "./contract.ts"
import { tryPromptHook } from "./hook-trial.ts"
import { openInbox } from "./inbox.ts"
import { threadLoader } from "./loading.ts"
import { logins } from "./login.ts"
import { openQuestion } from "./questions.ts"
import { retryReason, withoutRetryLogging } from "./retries.ts"
import { limitResetIn, textsAfterLastItem } from "./rollout.ts"
import { listenOver, unwantedNotifications } from "./thread-events.ts"
import { fromThreadFile, threadReader } from "./threads.ts"
import { readOnlyConfigIn, withProfile } from "./user-config.ts"

const input = ({ id, text, images = [] }: Message) => ({
  input: [...images.map(({ path }) => ({ type: "localImage", path })), { type: "text", text }],
  clientUserMessageId: id
})

const keyPath = (path: ReadonlyArray<string>) => path.map((key) => `"${key.replace(/["\\]/g, "\\$&")}"`).join(".")

/** Without `experimentalApi`, Codex hides the extra permissions that a request asks for, and has no call to end commands. */
const capabilities = { experimentalApi: true, optOutNotificationMethods: unwantedNotifications }

/** `log` is the server's own, if it is one that logs its retries. */
export const openConnection = (
  transport: Transport,
  log: string | null = null
): Effect.Effect<Connection, RpcError, Scope.Scope> =>
  Effect.gen(function* () {
    const peer = makePeer(transport)
    const call = callOver(peer)
    const requests = yield* openInbox(peer, call)

    const { userAgent, codexHome = null } = yield* call("initialize", {
      clientInfo: { name: "spex", version },
      capabilities
    })
    yield* peer.send({ method: "initialized" })

    const reader = threadReader(call)
    const { holdThread, startThread, loadThread, releaseThread } = threadLoader(peer, call, reader)
    const completed = (settings: ThreadSettings) =>
      log === null ? Effect.succeed(settings) : withoutRetryLogging(call, settings)

    return {
      ...reader,
      ...logins(call, codexHome),
      startThread: (settings) => Effect.flatMap(completed(settings), startThread),
      loadThread: (threadId, settings) => Effect.flatMap(completed(settings), (all) => loadThread(threadId, all)),
      releaseThread,
      holdThread,
      requests,
      listen: listenOver(peer),
      openQuestion: openQuestion(call),
      retryReason: retryReason(call, log),
      tryPromptHook: tryPromptHook(peer, call),
      home: codexHome,
      version: versionIn(userAgent),
      readConfig: (cwd, profile = {}) =>
        Effect.flatMap(call("config/read", { cwd }), (reply) => withProfile(reply, profile)),
      readOnlyConfig: Effect.sync(() => (codexHome === null ? null : readOnlyConfigIn(codexHome))),
      writeConfig: (edits) =>
        call("config/batchWrite", {
          edits: edits.map(([path, value]) => ({
            keyPath: keyPath(path),
            value,
            mergeStrategy: value === null ? "replace" : "upsert"
          })),
          reloadUserConfig: true
        }).pipe(Effect.map(({ filePath }) => filePath)),
      setSkillFolders: (extraRoots) => Effect.asVoid(call("skills/extraRoots/set", { extraRoots })),
      hasFeature: (threadId, name) =>
        Effect.map(call("experimentalFeature/list", { threadId, limit: 1000 }), ({ data }) =>
          data.some((feature) => feature.name === name && feature.enabled)
        ),
      listHooks: (cwd) =>
        Effect.map(call("hooks/list", { cwds: [cwd] }), ({ data }) => ({
          hooks: data
            .flatMap(({ hooks }) => hooks)
            .map(({ key, eventName, command, currentHash, enabled, trustStatus, pluginId }) => ({
              key,
              atStop: eventName === "stop",
              command: command ?? null,
              hash: currentHash,
              enabled,
              trusted: trustStatus === "trusted" || trustStatus === "managed",
              owner:
                trustStatus === "managed"
                  ? ("organisation" as const)
                  : pluginId
                    ? ("plugin" as const)
                    : ("user" as const)
            })),
          problems: data.flatMap(({ errors, warnings }) => [...errors.map(({ message }) => message), ...warnings])
        })),
      anyThreadLoaded: Effect.map(call("thread/loaded/list", { limit: 1 }), ({ data }) => data.length > 0),
      anyTurnRunning: Effect.flatMap(call("thread/loaded/list", {}), ({ data }) =>
        Effect.exists(data, (id) =>
          Effect.map(reader.threadState(id), (state) => state === "running" || state === "waiting")
        )
      ),

      savedMessages: (threadId, ids) =>
        Effect.gen(function* () {
          const saved = new Set<string>()
          // Times can't cut the search short: the sender's clock and the server's may be hours apart.
          let cursor: string | null | undefined
          do {
            const page = yield* call("thread/items/list", { threadId, cursor, limit: 50, sortDirection: "desc" })
            for (const { item } of page.data) if (item.clientId && ids.includes(item.clientId)) saved.add(item.clientId)
            cursor = page.nextCursor
          } while (cursor && saved.size < ids.length)
          return saved
        }).pipe(on("nothingSaved", () => Effect.succeed(new Set<string>()))),

      limitReset: (threadId) => fromThreadFile(call, threadId, limitResetIn),
      halfSavedTexts: (threadId) =>
        Effect.map(fromThreadFile(call, threadId, textsAfterLastItem), (texts) => texts ?? []),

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
