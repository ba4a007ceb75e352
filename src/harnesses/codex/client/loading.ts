import { Effect, Schedule, Schema } from "effect"
import { ThreadLocked, ThreadMissing } from "../../../domain/errors/index.ts"
import type { NativeId } from "../../../domain/ids.ts"
import type { Peer } from "../../../layers/rpc/peer.ts"
import { type Call, isRefusal, on } from "./call.ts"
import type { Connection, ThreadReader } from "./contract.ts"
import { notifications } from "./protocol.ts"

/** Codex gives a thread 10 seconds to close. */
const whileClosing = { while: isRefusal("closing"), schedule: Schedule.upTo(Schedule.spaced(25), "15 seconds") }

const namesThread = Schema.is(notifications["thread/closed"])

/** Loads and releases threads. Codex unloads an idle one by itself, unless a connection is subscribed to it. */
export const threadLoader = (peer: Peer, call: Call, { threadState }: ThreadReader) => {
  const subscribed = new Set<string>()

  const startThread: Connection["startThread"] = (settings) =>
    Effect.map(call("thread/start", settings), ({ thread }) => thread.id).pipe(Effect.tap((id) => subscribed.add(id)))

  const loadThread: Connection["loadThread"] = (threadId, settings) => {
    const resume = Effect.retry(call("thread/resume", { threadId, excludeTurns: true, ...settings }), whileClosing)
    return resume.pipe(
      on("archived", () => Effect.zipRight(call("thread/unarchive", { threadId }), resume)),
      on("nothingSaved", () => new ThreadMissing({ threadId })),
      on("locked", () => new ThreadLocked({ threadId })),
      Effect.andThen(() => void subscribed.add(threadId))
    )
  }

  const archive = (threadId: NativeId) =>
    call("thread/archive", { threadId }).pipe(
      on("nothingSaved", () => Effect.void),
      Effect.andThen(() => void subscribed.delete(threadId))
    )

  /** Codex won't archive a thread whose file is damaged. If that thread isn't loaded, there was nothing to release. */
  const releaseThread: Connection["releaseThread"] = (threadId) =>
    archive(threadId).pipe(
      on("locked", () => new ThreadLocked({ threadId })),
      Effect.catchTag("RpcFailed", (refusal) =>
        Effect.flatMap(call("thread/loaded/list", {}), ({ data }) => (data.includes(threadId) ? refusal : Effect.void))
      )
    )

  /**
   * Keeps a loaded thread from being unloaded, and is false if it is too late. A thread that is closing still reads
   * as idle, and a turn that is started then gets no reply. Nor does any later call about that thread.
   */
  const holdThread = (threadId: NativeId) =>
    Effect.gen(function* () {
      if (subscribed.has(threadId)) return true
      let closed = false
      yield* peer.listen((heard) => {
        if ("_tag" in heard || heard.method !== "thread/closed") return
        closed ||= namesThread(heard.params) && heard.params.threadId === threadId
      })
      if ((yield* threadState(threadId)) === "notLoaded") return false
      // Settings would make Codex restart the thread, and end its background commands.
      const held = yield* call("thread/resume", { threadId, excludeTurns: true }).pipe(
        Effect.as(true),
        // The thread was started a moment ago, and is far from being unloaded.
        on("nothingSaved", () => Effect.succeed(!closed)),
        on("closing", () => Effect.succeed(false)),
        Effect.catchIf(
          ({ _tag }) => closed && _tag === "RpcFailed",
          () => Effect.succeed(false)
        )
      )
      // The thread closed just before the call, so the call loaded it again without its settings.
      if (held && closed) yield* archive(threadId)
      return held && !closed
    }).pipe(Effect.scoped)

  return { startThread, loadThread, releaseThread, holdThread }
}
