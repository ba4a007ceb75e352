import { Clock, Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import type { Change, Transition } from "../../domain/transition.ts"
import { Notifier, SessionStore } from "../../services/index.ts"
import { view } from "./views.ts"

export const now = Effect.map(Clock.currentTimeMillis, (millis) => new Date(millis).toISOString())

/** Only the writer whose change committed has its events, so the user hears of each change once. */
export const announce = ({ session, events }: Change) =>
  Effect.gen(function* () {
    if (events.some((event) => event.type === "status" && event.status !== "active")) {
      yield* (yield* Notifier).notify(yield* view(session, null))
    }
    return session
  })

/** How programs write a record. */
export const change = (id: SessionId, transition: Transition) =>
  Effect.flatMap(SessionStore, (store) =>
    Effect.uninterruptible(Effect.flatMap(store.update(id, transition), announce))
  )
