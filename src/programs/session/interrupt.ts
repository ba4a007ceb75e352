import { Effect } from "effect"
import { ServerSilent } from "../../domain/errors/index.ts"
import { inTurn } from "../../domain/lifecycle.ts"
import { type Connection, Reporter, SessionStore } from "../../services/index.ts"
import { openLine } from "./deliver.ts"
import { isBusy } from "../../harnesses/codex/turn-end.ts"
import { reconcileThread } from "../observe/helpers/reconcile.ts"
import { busySubagents } from "../helpers/requests.ts"
import { freshView } from "../observe/sessions.ts"

const pauseMs = 25

/** Says whether the thread was busy. Codex leaves an interrupted turn's commands running, so they are ended too. */
const cutShort = (connection: Connection, threadId: string) =>
  Effect.gen(function* () {
    const busy = Effect.map(connection.threadState(threadId), isBusy)
    if (!(yield* busy)) return false
    // A sub-agent that nobody has subscribed to reports nothing, not even that it has stopped.
    yield* connection.requests([threadId])
    do {
      const turn = yield* connection.lastTurn(threadId)
      if (turn?.status === "open") yield* connection.interruptTurn(threadId, turn.id)
      else yield* Effect.sleep(pauseMs)
    } while (yield* busy)
    yield* connection.endCommands(threadId)
    return true
  })

/** Ends the turn, its sub-agents' turns and their shell commands. The session stays online for the next message. */
export const interrupt = Effect.fn("interrupt")(function* (id: string) {
  const store = yield* SessionStore
  const { session, line } = yield* openLine(id)
  const { connection, threadId } = line

  const ended = Effect.gen(function* () {
    let [latest, cut] = [session, false]
    // A turn that was accepted a moment ago doesn't show as busy yet, so this goes on until the record has ended.
    while (true) {
      if (yield* cutShort(connection, threadId)) cut = true
      for (const child of yield* busySubagents(connection, threadId)) if (yield* cutShort(connection, child)) cut = true
      latest = yield* store.read(id)
      if (inTurn(latest)) latest = yield* reconcileThread(connection, latest)
      if (!inTurn(latest)) return { latest, cut }
      yield* Effect.sleep(pauseMs)
    }
  })
  const { latest, cut } = yield* Effect.timeoutFail(ended, {
    duration: "30 seconds",
    onTimeout: () => new ServerSilent({ method: "turn/interrupt" })
  })
  if (!cut) yield* (yield* Reporter).notice("No turn was running.")
  return yield* freshView(latest)
}, Effect.scoped)
