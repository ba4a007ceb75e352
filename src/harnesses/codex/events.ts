/** Tells the supervisor when a thread may have changed. Codex sends most notifications only to a thread's subscribers. */

import { Effect, Queue, Stream } from "effect"
import type { NativeId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import { AppServer } from "../../services/index.ts"
import { isBusy } from "./turn-end.ts"

/**
 * Subscribes only to busy threads, as subscribing would load any other thread without its settings. Closing the stream
 * unsubscribes.
 */
export const threadEvents = ({ instructions, agent: { nativeId: root } }: Session) =>
  Stream.unwrapScoped(
    Effect.gen(function* () {
      if (root === null) return Stream.empty
      const connection = yield* (yield* AppServer).connect
      const heard = yield* Queue.sliding<void>(1)
      const [family, subscribed] = [new Set([root]), new Set<NativeId>()]
      yield* connection.listen((event) => {
        const matters =
          event === null || (family.has(event.threadId) && (event.kind === "state" || instructions.maxTokens !== null))
        if (matters) heard.unsafeOffer()
      })

      /** Says whether any of the session's threads is busy. */
      const subscribeToBusy = Effect.gen(function* () {
        const threads = [
          { id: root, state: yield* connection.threadState(root) },
          ...(yield* connection.subagents(root))
        ]
        const busy = threads.flatMap(({ id, state }) => (isBusy(state) ? [id] : []))
        for (const { id } of threads) family.add(id)
        const unheard = busy.filter((id) => !subscribed.has(id))
        if (unheard.length > 0) yield* connection.requests(unheard)
        for (const id of unheard) subscribed.add(id)
        return busy.length > 0
      })

      heard.unsafeOffer()
      return Stream.repeatEffect(Effect.zipRight(heard, subscribeToBusy)).pipe(
        Stream.takeWhile(Boolean),
        Stream.as(undefined)
      )
    })
  )
