// The V4 view of a stored session. Opening one resumes it, and shows a copy frozen at that moment.
import { randomUUID } from "node:crypto"
import { loadHooks } from "./hook-sources.js"
import { fireHooks } from "./hooks.js"
import { askClient } from "./rpc.js"
import { Session } from "./session.js"
import * as is from "./shape.js"
import { loadRecord } from "./store.js"
import { toWire } from "./wire.js"

const WINDOW_ROWS = 60
const PREFERENCES_TIMEOUT_MS = 15_000
const TOPIC_PREFIX = "conversation/"
const clientMode = is.oneOf("desktop-continuous", "web-remote-replayable")

// A replayed SubagentRow is rebuilt from the parent's Agent call alone. That call succeeds as soon as a background
// child is launched, so the row says `success` whatever became of the child, and never says `backgrounded`.
function replay(rows) {
  const calls = new Map(rows.filter((row) => row.kind === "toolCall").map((row) => [row.toolCallId, row.status]))
  return rows.map((row) => {
    if (row.kind !== "subagent") return row
    const call = calls.get(row.parentToolCallId)
    return { ...row, status: call === "error" ? "failed" : call, startedAt: row.createdAt, endedAt: row.createdAt + 1 }
  })
}

async function resume(sessionId) {
  const record = loadRecord(sessionId)
  if (!record) throw new Error(`No stored session ${sessionId} (fault.subscribe.sessionNotFound)`)
  const params = { sessionId, scope: "runtime-materialization" }
  const { error } = await askClient("session/requestRuntimePreferences", params, PREFERENCES_TIMEOUT_MS)
  if (error && error.code !== -32601 && error.code !== -32020) {
    throw new Error(`Could not resume ${sessionId}: ${error.message} (fault.subscribe.resumeFailed)`)
  }
  const session = new Session(record, { mode: record.mode, hooks: record.parentId ? [] : loadHooks(record.cwd) })
  await fireHooks(session, "SessionStart", { source: "resume" })
  return { rows: replay(record.rows), logEpoch: randomUUID() }
}

const resident = new Map()

function open(sessionId) {
  if (!resident.has(sessionId)) {
    resident.set(sessionId, resume(sessionId))
    resident.get(sessionId).catch(() => resident.delete(sessionId))
  }
  return resident.get(sessionId)
}

export const subscribe = {
  accepts: is.strict({
    topic: (topic) => is.string(topic) && topic.startsWith(TOPIC_PREFIX),
    connectionId: is.string,
    clientMode,
    base: is.optional(is.loose({ logEpoch: is.string, seq: Number.isFinite })),
    visibility: is.optional(is.oneOf("foreground", "background")),
    workspace: is.optional(is.isRecord)
  }),
  async run({ topic }, afterwards) {
    const sessionId = topic.slice(TOPIC_PREFIX.length)
    const { rows, logEpoch } = await open(sessionId)
    const subscriptionId = `sub_${randomUUID()}`
    const seq = rows.length
    const window = rows.slice(-WINDOW_ROWS)
    const snapshot = { protocolVersion: 1, sessionId, logEpoch, seq, revision: seq, rows: { window } }
    const payload = { kind: "snapshot", snapshot }
    const frame = { topic, subscriptionId, fromSeq: 0, toSeq: seq, sentAt: Date.now(), payload }
    afterwards.push(...toWire(frame).map((params) => ({ method: "v4/conversation/frame", params })))
    return { ack: { subscriptionId, mode: "snapshot", logEpoch } }
  }
}

export const unsubscribe = {
  accepts: is.strict({ topic: is.filled, subscriptionId: is.filled, connectionId: is.filled }),
  run: () => ({})
}

export const rowsRange = {
  accepts: is.loose({
    sessionId: is.string,
    limit: is.between(1, 200),
    beforeRowId: is.optional(Number.isFinite),
    clientMode: is.optional(clientMode),
    residency: is.optional(is.oneOf("resident-only"))
  }),
  async run({ sessionId, limit, beforeRowId = Number.POSITIVE_INFINITY, residency }) {
    if (residency && !resident.has(sessionId)) throw new Error(`${sessionId} is not open (proto.sessionNotResident)`)
    const { rows, logEpoch } = await open(sessionId)
    const earlier = rows.filter(({ rowId }) => rowId < beforeRowId)
    const position = { atSeq: rows.length, atRevision: rows.length, atLogEpoch: logEpoch }
    return { rows: earlier.slice(-limit), hasMore: earlier.length > limit, ...position }
  }
}
