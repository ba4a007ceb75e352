import { Effect } from "effect"
import { AgentSilent, ServerSilent } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { Reporter, SessionStore } from "../../services/index.ts"
import { driverOf } from "../harness/registry.ts"
import { reconcileOver } from "../records/turn-state.ts"
import { freshView } from "../records/views.ts"
import { openLine } from "./agent/line.ts"

const pauseMs = 25

export const interruptTurn = Effect.fn("interruptTurn")(function* (id: SessionId, by: Actor) {
  const store = yield* SessionStore
  const { session, line } = yield* openLine(id)

  const ended = Effect.gen(function* () {
    let [latest, cut] = [session, false]
    // A turn that was accepted a moment ago doesn't show as busy yet, so this goes on until the record has ended.
    while (true) {
      if (yield* line.interrupt) cut = true
      latest = yield* store.read(id)
      if (inTurn(latest)) latest = yield* reconcileOver(line, latest, by)
      if (!inTurn(latest)) return { latest, cut }
      yield* Effect.sleep(pauseMs)
    }
  })
  const { server } = yield* driverOf(session)
  const { latest, cut } = yield* Effect.timeoutFail(ended, {
    duration: "30 seconds",
    onTimeout: () =>
      server === null
        ? new AgentSilent({ sessionId: id, about: "an interrupt" })
        : new ServerSilent({ method: "an interrupt" })
  })
  if (!cut) yield* (yield* Reporter).notice("No turn was running.")
  return yield* freshView(latest)
}, Effect.scoped)

/** Ends the turn, its sub-agents' turns and their shell commands. The session stays online for the next message. */
export const interrupt = (id: SessionId) => interruptTurn(id, "user")
