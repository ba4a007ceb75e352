// `session/subagents`: reads the store, starts no runtime and fires no hook.
import { rpcError } from "./rpc.js"
import * as is from "./shape.js"
import { loadRecord } from "./store.js"

const ENDED = { completed: "success", failed: "failed", stopped: "cancelled" }

function itemFor(child) {
  const { childSessionId, agentId, parentToolCallId: toolCallId, agentType: subagentType, startedAt } = child
  const item = { childSessionId, agentId, toolCallId, subagentType, title: child.description, startedAt }
  if (child.status !== "running") {
    const summary = child.status === "stopped" ? undefined : child.report || undefined
    return { ...item, status: ENDED[child.status], summary, endedAt: child.endedAt }
  }
  // The server can't see into another process. It believes only in a background child that has written to the store
  // since the server itself started, so to a fresh server a live but quiet child looks like a crashed one.
  const { updatedAt } = loadRecord(childSessionId)
  if (child.background && updatedAt >= performance.timeOrigin) return { ...item, status: "running" }
  return { ...item, status: "lost", endedAt: updatedAt }
}

const newestBy = (key) => (a, b) => b[key] - a[key] || b.childSessionId.localeCompare(a.childSessionId)

function readCursor(cursor) {
  try {
    const [endedAt, childSessionId] = JSON.parse(Buffer.from(cursor, "base64url").toString())
    return { endedAt, childSessionId: String(childSessionId) }
  } catch {
    // A missing or garbled cursor means the first page.
    return undefined
  }
}

export const subagents = {
  accepts: is.strict({
    sessionId: is.filled,
    endedCursor: is.optional(is.filled),
    endedLimit: is.optional(is.between(1, 100))
  }),
  run({ sessionId, endedCursor, endedLimit = 20 }) {
    const record = loadRecord(sessionId)
    if (!record) throw rpcError(-32004, `Session not found: ${sessionId}`)
    const all = record.children.map(itemFor)
    const ended = all.filter(({ status }) => status !== "running").sort(newestBy("endedAt"))
    const cursor = readCursor(endedCursor)
    const remaining = ended.filter((item) => !cursor || newestBy("endedAt")(cursor, item) < 0)
    const items = remaining.slice(0, endedLimit)
    const last = remaining.length > items.length ? items.at(-1) : undefined
    const nextCursor = last && Buffer.from(JSON.stringify([last.endedAt, last.childSessionId])).toString("base64url")
    return {
      revision: record.updatedAt,
      childSessionIds: all.map(({ childSessionId }) => childSessionId),
      running: all.filter(({ status }) => status === "running").sort(newestBy("startedAt")),
      ended: { total: ended.length, items, nextCursor }
    }
  }
}
