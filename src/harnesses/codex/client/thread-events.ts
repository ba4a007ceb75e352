/** Picks out the few of Codex's many notifications that can change how a session stands. */

import { Schema } from "effect"
import type { Incoming, Peer } from "../../../layers/rpc/peer.ts"
import type { Connection, ThreadEvent } from "./contract.ts"

/**
 * These notifications come many times a second to a connection that has subscribed to a thread, and spex reads none of
 * them.
 */
export const unwantedNotifications = [
  "item/started",
  "item/agentMessage/delta",
  "item/plan/delta",
  "item/reasoning/summaryTextDelta",
  "item/reasoning/textDelta",
  "item/commandExecution/outputDelta",
  "item/fileChange/outputDelta",
  "turn/diff/updated"
]

const isAboutThread = Schema.is(
  Schema.Struct({
    threadId: Schema.String,
    item: Schema.optional(Schema.Struct({ type: Schema.String, delivery: Schema.optional(Schema.Unknown) }))
  })
)

const stateChanges = ["thread/status/changed", "serverRequest/resolved", "turn/completed"]

/** A message answers a question, and the other two start a sub-agent. */
const tellingItems = ["userMessage", "collabAgentToolCall", "subAgentActivity"]

const eventOf = ({ id, method, params }: Incoming): ThreadEvent | null => {
  if (!isAboutThread(params)) return null
  const { threadId, item } = params
  if (method === "thread/tokenUsage/updated") return { threadId, kind: "usage" }
  const isTelling = item !== undefined && (item.delivery === "async" || tellingItems.includes(item.type))
  return id !== null || isTelling || stateChanges.includes(method) ? { threadId, kind: "state" } : null
}

export const listenOver =
  (peer: Peer): Connection["listen"] =>
  (listener) =>
    peer.listen((heard) => {
      if ("_tag" in heard) return listener(null)
      const event = eventOf(heard)
      if (event !== null) listener(event)
    })
