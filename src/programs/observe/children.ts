import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import type { Children } from "../../domain/observation.ts"
import { SessionStore } from "../../services/index.ts"
import { harnessOf } from "../harness/registry.ts"

/** A session's sub-agents, with the ids that tie each `childSessionId` to its session and node. It writes nothing. */
export const children = Effect.fn("children")(function* (id: SessionId) {
  const session = yield* (yield* SessionStore).read(id)
  const { observer } = yield* harnessOf(session)
  const seen = yield* Effect.catchAll(observer.children(session), ({ summary }) =>
    Effect.succeed<Children>({ tier: "floor", reason: summary, rows: null })
  )
  return { id, node: session.node, nativeId: session.agent.nativeId, ...seen }
})

export type ChildrenView = Effect.Effect.Success<ReturnType<typeof children>>
