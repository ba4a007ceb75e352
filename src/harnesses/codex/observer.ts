import { Effect, Order } from "effect"
import type { Observer } from "../../services/index.ts"
import { children } from "./children.ts"
import { latest, openReader } from "./reader.ts"

const streams = Effect.promise(() => import("./streams.ts"))

export const observer: Observer = {
  children,
  history: (session) => Effect.map(streams, ({ history }) => history(session)),
  follow: (session, backlog) => Effect.map(streams, ({ follow }) => follow(session, backlog)),
  subagentTokens: ({ agent: { nativeId } }) =>
    Effect.gen(function* () {
      if (nativeId === null) return 0
      const { reader } = yield* openReader
      const usages = yield* Effect.forEach(yield* reader.subagents(nativeId), ({ id }) => reader.usage(id))
      return usages.reduce((sum, usage) => sum + (usage?.totalTokens ?? 0), 0)
    }).pipe(Effect.scoped),
  pulse: ({ agent: { nativeId } }) =>
    Effect.gen(function* () {
      if (nativeId === null) return { usage: null, lastActivity: null }
      const { reader } = yield* openReader
      const recent = [...(yield* reader.runningCommands(nativeId)), ...(yield* latest(reader, nativeId, 1))]
      const lastActivity = recent.sort((a, b) => Order.string(a.at ?? "", b.at ?? "")).at(-1) ?? null
      return { usage: yield* reader.usage(nativeId), lastActivity }
    }).pipe(Effect.scoped)
}
