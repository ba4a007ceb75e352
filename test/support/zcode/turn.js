import { randomUUID } from "node:crypto"
import { readInstructions } from "./files.js"
import { fireHooks } from "./hooks.js"
import { complete } from "./provider.js"
import { callTool } from "./tool-call.js"

const MAX_STOP_BLOCKS = 3

function addContext(session, event, contexts) {
  if (contexts.length > 0)
    session.remind(`${event} hook additional context:\n${contexts.join("\n\n").slice(0, 24_000)}`)
}

async function askModel(session, usage) {
  session.preamble ??= [
    { role: "system", content: `You are a coding agent working in ${session.record.cwd}.` },
    ...readInstructions(session.record.cwd).map((content) => ({ role: "user", content }))
  ]
  const tools = session.tools.map(({ name }) => ({
    type: "function",
    function: { name, parameters: { type: "object" } }
  }))
  const { text, calls, ...reply } = await complete(
    session.provider,
    [...session.preamble, ...session.record.messages],
    tools
  )
  for (const key of Object.keys(usage)) usage[key] += reply.usage[key]
  session.record.messages.push({ role: "assistant", content: text, ...(calls.length > 0 && { tool_calls: calls }) })
  if (text) {
    const assistantMessageId = `msg_${randomUUID()}`
    const stream = (kind, delta) => session.emit("model.streaming", { kind, delta, done: false, assistantMessageId })
    stream("text_start", "")
    // Two pieces, so that a reader can't take one delta for the whole message.
    for (const delta of text.match(/^.|.+/gsu)) stream("text_delta", delta)
    stream("text_end", "")
    session.addRow({ kind: "assistantText", text, state: "complete" })
  }
  session.emit("session.updated", { content: text, toolCallCount: calls.length, ...reply })
  return { text, calls }
}

async function converse(session, totals) {
  let blocks = 0
  for (;;) {
    const { text, calls } = await askModel(session, totals.usage)
    const contexts = []
    for (const call of calls) {
      const content = await callTool(session, call, contexts)
      session.record.messages.push({ role: "tool", tool_call_id: call.id, content })
    }
    for (const context of contexts) session.remind(context)
    totals.toolCallCount += calls.length
    if (calls.length > 0) continue
    const stop = await fireHooks(session, "Stop", {
      responseText: text,
      responsePreview: text.slice(0, 4000),
      stopHookActive: blocks > 0,
      toolCallCount: totals.toolCallCount
    })
    // Past the cap the hook still runs, and nothing tells it that it was ignored.
    if (stop.blocks.length === 0 || blocks === MAX_STOP_BLOCKS) return text
    blocks++
    addContext(session, "Stop", stop.blocks)
  }
}

/** `source` is given for a process's first turn. A turn without it carries background results, and is no prompt. */
export async function runTurn(session, input, source) {
  const startedAt = Date.now()
  session.turnId = `turn_${randomUUID()}`
  let refusal
  if (source) {
    const model = `${session.provider.providerId}/${session.provider.modelId}`
    addContext(session, "SessionStart", (await fireHooks(session, "SessionStart", { source, model })).contexts)
    const submitted = await fireHooks(session, "UserPromptSubmit", { prompt: input })
    addContext(session, "UserPromptSubmit", submitted.contexts)
    refusal = submitted.blocks[0]
  }
  session.emit("turn.started", { turnNumber: ++session.turnCount, input })
  const origin = source ? "userInput" : "backgroundResult"
  const header = session.addRow({ kind: "turnHeader", origin, state: "completedInterrupted", startedAt })
  session.addRow({ kind: "userInput", origin: source ? "realUser" : origin, text: input })
  const totals = { usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 }, toolCallCount: 0 }
  try {
    if (refusal === undefined) session.record.messages.push({ role: "user", content: input })
    const result = { response: refusal ?? (await converse(session, totals)), ...totals }
    header.state = "completedSuccess"
    const duration = Date.now() - startedAt
    session.emit("turn.completed", { ...result, tokenCount: totals.usage.totalTokens, duration, resultType: "success" })
    return result
  } catch (error) {
    header.state = "failed"
    session.emit("turn.failed", { error: { type: "model_error", message: error.message }, turnPhase: "model" })
    throw error
  } finally {
    session.save()
  }
}
