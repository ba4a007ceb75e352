import { Effect, Scope } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { isUnstarted } from "../../domain/record/pending-work.ts"
import { SessionStore } from "../../services/index.ts"
import { livenessOf } from "../harness/registry.ts"
import { resumeIfUnmigrated } from "./agent/fenced-resume.ts"
import { openLine, prepareForTurn } from "./agent/line.ts"
import { resume } from "./resume.ts"

/** Gives the command that shows the session in the caller's terminal. It is good for as long as the scope lasts. */
export const attach = Effect.fn("attach")(function* (id: SessionId) {
  const before = yield* (yield* SessionStore).read(id)
  // The user quit the interface in its pane, or it crashed.
  if (!before.state.stopped && !isUnstarted(before) && (yield* livenessOf(before)) === "offline") yield* resume(id)
  yield* resumeIfUnmigrated(id, "user")

  const outer = yield* Effect.scope
  // The ticket goes with the inner scope, so that other commands work meanwhile.
  return yield* Effect.gen(function* () {
    const { session, control } = yield* openLine(id)
    yield* prepareForTurn(session)
    return yield* Scope.extend(control.attach(session), outer)
  }).pipe(Effect.scoped)
})
