// One tool call, from validation through hooks and permissions to its result.
import { fireHooks } from "./hooks.js"
import { refusalFor } from "./permissions.js"

function parseInput(json) {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

// Throws for a call that never ran, which therefore gets neither Post hook.
async function attempt(session, { toolCallId, toolName, input }, contexts) {
  const fire = async (event, fields) => {
    const result = await fireHooks(session, event, fields)
    contexts.push(...result.contexts.map((text) => `${event}:${toolName} hook additional context: ${text}`))
    return result
  }
  const tool = session.tools.find(({ name }) => name === toolName)
  if (!tool) throw new Error(`No such tool: ${toolName}`)
  if (!tool.accepts(input)) throw new Error(`Invalid input for ${toolName}`)
  const before = await fire("PreToolUse", { toolCallId, toolName, toolInput: input, ...tool.risk })
  if (before.blocks.length > 0) throw new Error(before.blocks[0] || `A PreToolUse hook denied ${toolName}`)
  const fields = { toolCallId, toolName, toolInput: before.input ?? input }
  if (!tool.accepts(fields.toolInput)) throw new Error(`A hook gave invalid input for ${toolName}`)
  const refusal = await refusalFor(session, tool, { ...fields, ...tool.risk }, before.allow)
  if (refusal) throw new Error(refusal)

  session.emit("tool.updated", { kind: "started", toolCallId, toolName, startedAt: Date.now() })
  try {
    const { content, response } = await tool.run(session, fields.toolInput, toolCallId)
    await fire("PostToolUse", { ...fields, toolResponse: response, toolResultPreview: content.slice(0, 4000) })
    return { success: true, content }
  } catch ({ message }) {
    const error = { type: "tool_execution_failed", message }
    await fire("PostToolUseFailure", { ...fields, error, isInterrupt: false })
    return { success: false, content: message, error }
  }
}

/** Returns the text for the model, and appends hook context for it to `contexts`. */
export async function callTool(session, { id: toolCallId, function: { name: toolName, arguments: json } }, contexts) {
  const startedAt = Date.now()
  const call = { toolCallId, toolName, input: parseInput(json) }
  session.emit("tool.updated", { kind: "scheduled", ...call })
  // Stored as a replay would show it if the process died now.
  const row = session.addRow({ kind: "toolCall", ...call, inputText: json, status: "cancelled" })
  // Later events name only the call, not the tool.
  const result = await attempt(session, call, contexts).then(
    (result) => {
      session.emit("tool.updated", { kind: "result", toolCallId, result, duration: Date.now() - startedAt })
      return result
    },
    ({ message }) => {
      session.emit("tool.updated", { kind: "error", toolCallId, error: { type: "tool_refused", message } })
      return { success: false, content: message }
    }
  )
  row.status = result.success ? "success" : "error"
  if (!result.success) row.error = { code: "fault.runtime.toolFailed", message: result.content }
  session.save()
  return result.content
}
