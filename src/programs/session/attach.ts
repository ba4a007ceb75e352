import { Effect, Scope } from "effect"
import { AppServer, SessionStore } from "../../services/index.ts"
import { openLine, prepareForTurn } from "./deliver.ts"
import { livenessOf } from "../helpers/registry.ts"
import { resume } from "./resume.ts"
import { reload } from "./helpers/outbox.ts"

/** Gives the command that shows the session in the caller's terminal, and keeps its thread loaded for the scope. */
export const attach = Effect.fn("attach")(function* (id: string) {
  const server = yield* AppServer
  const before = yield* (yield* SessionStore).read(id)
  // The user quit the interface in its pane, or it crashed.
  if (!before.stopped && (yield* livenessOf(before)) === "offline") yield* resume(id)

  const outer = yield* Effect.scope
  return yield* Effect.gen(function* () {
    const { session, line } = yield* openLine(id)
    yield* prepareForTurn(line, session)
    // Left to load the thread itself, the interface would do so without the session's settings. The ticket goes with
    // the inner scope, so that other commands work meanwhile.
    const connection = yield* Scope.extend(server.connect, outer)
    yield* reload({ ...line, connection }, session)
    return yield* line.channel.attach(session, (yield* server.prove).socket)
  }).pipe(Effect.scoped)
})
