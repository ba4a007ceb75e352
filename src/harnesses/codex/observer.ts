import { Effect, Stream } from "effect"
import type { Observer } from "../../services/index.ts"

export const observer: Observer = {
  children: () => Effect.succeed({ tier: "floor", reason: "Nothing observes Codex threads.", rows: null }),
  history: () => Stream.empty,
  follow: () => Stream.empty,
  pulse: () => Effect.succeed({ usage: null, lastActivity: null })
}
