import { Effect } from "effect"
import { ServerSilent } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { inTurn } from "../../domain/lifecycle.ts"
import { Reporter, SessionStore } from "../../services/index.ts"
import { reconcileOver } from "../helpers/turn-state.ts"
import { freshView } from "../helpers/views.ts"
import { openLine } from "./helpers/line.ts"

const pauseMs = 25

/** Ends the turn, its sub-agents' turns and their shell commands. The session stays online for the next message. */
export const interrupt = Effect.fn("interrupt")(function* (id: SessionId) {
  const store = yield* SessionStore
  const { session, line } = yield* openLine(id)

  const ended = Effect.gen(function* () {
    let [latest, cut] = [session, false]
    // A turn that was accepted a moment ago doesn't show as busy yet, so this goes on until the record has ended.
    while (true) {
      if (yield* line.interrupt) cut = true
      latest = yield* store.read(id)
      if (inTurn(latest)) latest = yield* reconcileOver(line, latest)
      if (!inTurn(latest)) return { latest, cut }
      yield* Effect.sleep(pauseMs)
    }
  })
  const { latest, cut } = yield* Effect.timeoutFail(ended, {
    duration: "30 seconds",
    onTimeout: () => new ServerSilent({ method: "an interrupt" })
  })
  if (!cut) yield* (yield* Reporter).notice("No turn was running.")
  return yield* freshView(latest)
}, Effect.scoped)
