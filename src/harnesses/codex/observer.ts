import { Effect, Order } from "effect"
import type { Observer } from "../../services/index.ts"
import { children } from "./children.ts"
import { latest, openReader } from "./reader.ts"

const streams = Effect.promise(() => import("./streams.ts"))

export const observer: Observer = {
  children,
  history: (session) => Effect.map(streams, ({ history }) => history(session)),
  follow: (session, backlog) => Effect.map(streams, ({ follow }) => follow(session, backlog)),
  pulse: ({ nativeId }) =>
    Effect.gen(function* () {
      if (nativeId === null) return { usage: null, lastActivity: null }
      const { reader } = yield* openReader
      const recent = [...(yield* reader.runningCommands(nativeId)), ...(yield* latest(reader, nativeId, 1))]
      const lastActivity = recent.sort((a, b) => Order.string(a.at ?? "", b.at ?? "")).at(-1) ?? null
      return { usage: yield* reader.usage(nativeId), lastActivity }
    }).pipe(Effect.scoped)
}
