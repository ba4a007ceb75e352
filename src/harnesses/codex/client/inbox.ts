import { Effect, Either } from "effect"
import { ServerSilent } from "../../../domain/errors/index.ts"
import type { NativeId } from "../../../domain/ids.ts"
import type { Peer } from "../../../layers/rpc/peer.ts"
import type { PendingRequest } from "../../../services/index.ts"
import { type Call, on } from "./call.ts"
import type { Connection } from "./contract.ts"
import { type Understood, understand, withChanges } from "./request-kinds.ts"
import { unfinishedItems } from "./threads.ts"

const methodNotFound = -32601
const pauseMs = 25

/**
 * Keeps the requests that Codex sends on this connection. It answers none that a person could, and refuses the rest,
 * which would otherwise hold their turn up for ever.
 */
export const openInbox = (peer: Peer, call: Call) =>
  Effect.gen(function* () {
    const received = new Map<string | number, Understood>()
    yield* peer.listen((incoming) => {
      if ("_tag" in incoming || incoming.id === null) return
      const { id, method, params } = incoming
      Either.match(understand(method, params, id), {
        onRight: (understood) => void received.set(id, understood),
        onLeft: (why) =>
          Effect.runSync(peer.send({ id, error: { code: methodNotFound, message: `${method} is refused: ${why}` } }))
      })
    })

    const from = (threadId?: string) => [...received].filter(([, { request }]) => request.threadId === threadId)

    /** Subscribing replays what is pending, after its reply. The second reply comes after the first one's replay. */
    const replay = (threadId: NativeId) =>
      Effect.gen(function* () {
        for (const [id] of from(threadId)) received.delete(id)
        yield* Effect.repeatN(call("thread/resume", { threadId, excludeTurns: true }), 1)
        return from(threadId)
      }).pipe(on("archived", () => Effect.succeed([])))

    const settle = (threadId: NativeId, id: string | number, result: object) =>
      Effect.gen(function* () {
        yield* peer.send({ id, result })
        while ((yield* replay(threadId)).some(([other]) => other === id)) yield* Effect.sleep(pauseMs)
      }).pipe(
        Effect.timeoutFail({ duration: "20 seconds", onTimeout: () => new ServerSilent({ method: "a decision" }) })
      )

    const pending = (id: string | number, { request, changesIn, reply }: Understood) =>
      Effect.gen(function* () {
        const items = changesIn === undefined ? [] : yield* unfinishedItems(call, request.threadId)
        const edit = items.find((item) => item.id === changesIn)
        return {
          ...(edit?.type === "fileChange" ? withChanges(request, edit.changes) : request),
          decide: (decision) => Either.map(reply(decision), (result) => settle(request.threadId, id, result))
        } satisfies PendingRequest
      })

    const requests: Connection["requests"] = (threadIds, expected) =>
      Effect.gen(function* () {
        yield* Effect.forEach(threadIds, replay, { concurrency: 8 })
        for (let left = expected?.patienceMs ?? 0; left > 0 && from(expected?.threadId).length === 0; left -= pauseMs) {
          yield* Effect.sleep(pauseMs)
        }
        return yield* Effect.forEach(threadIds.flatMap(from), ([id, one]) => pending(id, one))
      })
    return requests
  })
