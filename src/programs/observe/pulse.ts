import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { SessionStore } from "../../services/index.ts"
import { harnessOf } from "../harness/registry.ts"

export const observed = (id: SessionId) =>
  Effect.gen(function* () {
    const session = yield* (yield* SessionStore).read(id)
    return { session, observer: (yield* harnessOf(session)).observer }
  })

/** Token usage, where the harness reports it, and the last thing that the agent did. */
export const pulse = (id: SessionId) => Effect.flatMap(observed(id), ({ session, observer }) => observer.pulse(session))
