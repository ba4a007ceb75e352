import { randomUUID } from "node:crypto"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { interpret } from "./hook-output.js"
import { runProcess, withTempDir } from "./processes.js"

const bothPrefixes = (name, value) => ({ [`ZCODE_${name}`]: value, [`CLAUDE_${name}`]: value })

/** What hooks and shells are told. The Claude names are set too, so they don't identify the agent. */
export const sessionVariables = ({ id, cwd }) => ({
  ...bothPrefixes("SESSION_ID", id),
  ...bothPrefixes("PROJECT_DIR", cwd),
  CLAUDE_CODE_SESSION_ID: id
})

function matches(matcher, { toolName, source }) {
  const subject = toolName ?? source
  if (!matcher || matcher === "*" || subject === undefined) return true
  const names = subject === "Agent" ? [subject, "Task"] : [subject]
  if (/^[\w|]+$/.test(matcher)) return matcher.split("|").some((name) => names.includes(name))
  try {
    return names.some((name) => new RegExp(matcher).test(name))
  } catch {
    return false
  }
}

function withBothSpellings(input, transcriptPath) {
  return {
    ...input,
    transcriptPath,
    transcript_path: transcriptPath,
    session_id: input.sessionId,
    hook_event_name: input.hookEventName,
    permission_mode: input.mode,
    tool_name: input.toolName,
    tool_input: input.toolInput,
    tool_use_id: input.toolCallId,
    tool_response: input.toolResponse,
    error: input.error?.message,
    error_details: input.error,
    is_interrupt: input.isInterrupt,
    stop_hook_active: input.stopHookActive,
    last_assistant_message: input.responseText
  }
}

function transcript({ prompt, responseText }) {
  const text = prompt ?? responseText
  if (text === undefined) return ""
  const role = prompt === undefined ? "assistant" : "user"
  return `${JSON.stringify({ message: { role, content: [{ type: "text", text }] } })}\n`
}

function execute(session, hook, input) {
  const { plugin } = hook
  const variables = {
    ...sessionVariables(session),
    ...(plugin && { ...bothPrefixes("PLUGIN_ROOT", plugin.root), ...bothPrefixes("PLUGIN_DATA", plugin.data) })
  }
  // Pasted in as raw text before any shell sees it, whatever quotes surround it.
  const expand = (word) => word.replace(/\$\{([A-Z_]+)\}/g, (whole, name) => variables[name] ?? whole)
  const [file, ...args] =
    hook.type === "process"
      ? [hook.command, ...(hook.args ?? [])].map(expand)
      : [typeof hook.shell === "string" ? hook.shell : "/bin/sh", "-c", expand(hook.command)]
  return withTempDir("zcode-hook-", (dir) => {
    const path = join(dir, "transcript.jsonl")
    writeFileSync(path, transcript(input))
    return runProcess(file, args, {
      cwd: session.cwd,
      env: { ...variables, ...(plugin && { ZCODE_PLUGIN_ID: plugin.id, ZCODE_PLUGIN_NAME: plugin.name }) },
      input: `${JSON.stringify(withBothSpellings(input, path))}\n`,
      timeoutMs: hook.timeoutMs,
      maxBytes: hook.maxBytes
    })
  })
}

function outcomeOf(verdict, result) {
  if (verdict.block !== undefined) return "blocked"
  if (result.timedOut) return "timed_out"
  return verdict.failure ? "failed" : "success"
}

/** Runs every matching hook, one after another and even after one has blocked, and merges what they ask for. */
export async function fireHooks(session, event, fields) {
  const { id: sessionId, cwd, mode, traceId, turnId } = session
  const timestamp = new Date().toISOString()
  const input = { hookEventName: event, sessionId, cwd, mode, timestamp, traceId, turnId, ...fields }
  const merged = { blocks: [], contexts: [], allow: false, input: undefined }
  for (const hook of session.hooks) {
    if (hook.event !== event || !matches(hook.matcher, fields)) continue
    const descriptor = { sourceKind: hook.sourceKind, pluginName: hook.plugin?.name, executionType: hook.type }
    const run = { hookEventName: event, hookRunId: randomUUID(), descriptor }
    session.emit("session.updated", run)
    const finished = execute(session, hook, input)
    if (hook.type === "command" && hook.async) continue
    const result = await finished
    const verdict = interpret(hook, result, fields.toolName)
    session.emit("session.updated", { ...run, outcome: outcomeOf(verdict, result), errorMessage: verdict.failure })
    if (verdict.block !== undefined) merged.blocks.push(verdict.block)
    if (verdict.context) merged.contexts.push(verdict.context)
    merged.allow ||= verdict.allow === true
    merged.input = verdict.input ?? merged.input
  }
  return merged
}
