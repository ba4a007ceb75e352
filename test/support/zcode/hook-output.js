// What one finished hook asks for: `{ block, allow, context, input }`, or `{ failure }`.
import * as is from "./shape.js"

const text = is.optional(is.string)
const isOutputFor = (event) =>
  is.loose({
    continue: is.optional(is.boolean),
    decision: is.optional(is.oneOf("approve", "block")),
    reason: text,
    additionalContext: text,
    hookSpecificOutput: is.optional(
      is.loose({
        hookEventName: is.oneOf(event),
        additionalContext: text,
        permissionDecision: is.optional(is.oneOf("allow", "ask", "deny")),
        permissionDecisionReason: text,
        decision: is.optional(is.loose({ behavior: is.oneOf("allow", "deny"), message: text }))
      })
    )
  })

const preview = (output) => output.trim().slice(0, 4000)

function parseObject(stdout) {
  try {
    const value = JSON.parse(stdout)
    return is.isRecord(value) ? value : {}
  } catch {
    // Anything but a single JSON object is a log line, and the model never sees it.
    return {}
  }
}

function fromJson(event, output) {
  const specific = output.hookSpecificOutput ?? {}
  const context = specific.additionalContext || output.additionalContext
  const refusal = output.continue === false || output.decision === "block" ? (output.reason ?? "") : undefined
  switch (event) {
    case "UserPromptSubmit":
      return { context, block: refusal }
    case "PreToolUse": {
      const block = specific.permissionDecision === "deny" ? (specific.permissionDecisionReason ?? "") : refusal
      return { context, block, allow: specific.permissionDecision === "allow", input: specific.updatedInput }
    }
    case "PermissionRequest": {
      const { behavior, message = "" } = specific.decision ?? {}
      return { block: behavior === "deny" ? message : refusal, allow: behavior === "allow" }
    }
    case "Stop": {
      // A block that gives the model nothing to read just ends the turn.
      const words = [output.decision === "block" && output.reason, context].filter(Boolean).join("\n")
      return (output.decision === "block" || output.continue === true) && words ? { block: words } : {}
    }
    default:
      return { context }
  }
}

function fromExitTwo({ event, plugin }, { stdout, stderr }, toolName) {
  if (event !== "PreToolUse") {
    return fromJson(event, { decision: "block", reason: preview(stderr) || preview(stdout) || "Blocked by a hook" })
  }
  const origin = plugin ? ` (plugin ${plugin.name})` : ""
  return { block: `PreToolUse:${toolName} hook error${origin}: ${preview(stderr) || "no stderr"}` }
}

export function interpret(hook, result, toolName) {
  if (result.code === 2) return fromExitTwo(hook, result, toolName)
  const output = parseObject(result.stdout)
  if (result.code === 0 && isOutputFor(hook.event)(output)) return fromJson(hook.event, output)
  const failure = result.error ?? (result.code === 0 ? "Invalid hook output" : `Hook exited with ${result.code}`)
  // A broken hook lets the action through, unless it guards a tool and asked otherwise.
  return hook.event === "PreToolUse" && hook.onError === "deny" ? { failure, block: failure } : { failure }
}
