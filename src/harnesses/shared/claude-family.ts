/** The hook contract that Claude Code began, and that the other agents follow. */
import { Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { type HookEvent, type HookEventName, type HookReply, hookEventNames, type ToolCall } from "../../domain/hook.ts"

const MaybeText = Schema.optional(Schema.NullOr(Schema.String))

const Payload = Schema.Struct({
  hook_event_name: Schema.Literal(...hookEventNames),
  session_id: Schema.String,
  cwd: Schema.String,
  turn_id: MaybeText,
  turnId: MaybeText,
  timestamp: MaybeText,
  agent_id: MaybeText,
  transcript_path: MaybeText,
  source: MaybeText,
  prompt: MaybeText,
  last_assistant_message: MaybeText,
  stop_hook_active: Schema.optional(Schema.Boolean),
  background_tasks: Schema.optional(Schema.Array(Schema.Struct({ type: MaybeText }))),
  tool_name: MaybeText,
  tool_use_id: MaybeText,
  tool_input: Schema.optional(Schema.Unknown),
  reason: MaybeText,
  error: MaybeText
})
const decode = jsonDecoder(Payload)

export const textField = (input: unknown, key: string) => {
  const value: unknown = typeof input === "object" && input !== null ? Reflect.get(input, key) : null
  return typeof value === "string" ? value : null
}

/** The files that a Codex patch names. Codex takes an indented header too, but within an update that is a line of context. */
export const patchedFiles = (patch: string) => {
  let updating = false
  return patch.split("\n").flatMap((line) => {
    const header = /^\*\*\* (?:(Add|Update|Delete) File|Move to): (.+)$/s.exec(updating ? line : line.trimStart())
    if (header?.[1] !== undefined) updating = header[1] === "Update"
    return header?.[2]?.trim() ?? []
  })
}

/** The file that a call of one of the editing tools would change. */
export const editedFile = (tool: string, input: unknown) =>
  tool === "NotebookEdit"
    ? textField(input, "notebook_path")
    : tool === "Edit" || tool === "Write"
      ? textField(input, "file_path")
      : null

const toolCall = (name: string, payload: typeof Payload.Type): ToolCall => {
  const input = payload.tool_input
  const command = textField(input, "command")
  const file = editedFile(name, input)
  return {
    name,
    callId: payload.tool_use_id ?? null,
    subject: command ?? `${name} ${file ?? JSON.stringify(input ?? {})}`,
    reason: payload.reason ?? textField(input, "description"),
    edits: name === "apply_patch" ? patchedFiles(command ?? "") : file === null ? [] : [file],
    error: payload.error ?? null
  }
}

const occurrenceOf = ({ timestamp, hook_event_name, tool_use_id, stop_hook_active }: typeof Payload.Type) =>
  timestamp ? [timestamp, hook_event_name, tool_use_id ?? stop_hook_active ?? ""].join(" ") : null

/** How the end of a sub-agent, or of a command in the background, is put to the agent. */
export const isReport = (prompt: string) => /^<task-notification>\s*<task-id>/.test(prompt)

export const parseHook = (text: string): Either.Either<HookEvent, string> =>
  Either.map(decode(text), (payload) => ({
    name: payload.hook_event_name,
    nativeId: payload.session_id,
    turnId: payload.turn_id ?? payload.turnId ?? null,
    cwd: payload.cwd,
    occurrence: occurrenceOf(payload),
    subagentId: payload.agent_id || null,
    transcript: payload.transcript_path || null,
    source: payload.source ?? null,
    text: payload.prompt ?? payload.last_assistant_message ?? null,
    blockedBefore: payload.stop_hook_active ?? false,
    hasBusySubagents: payload.background_tasks?.some(({ type }) => type === "subagent" || type === "workflow") ?? false,
    hasBackgroundCommands:
      payload.background_tasks?.some(({ type }) => type === "shell" || type === "monitor") ?? false,
    isReport: isReport(payload.prompt ?? ""),
    tool: payload.tool_name ? toolCall(payload.tool_name, payload) : null
  }))

export const renderReply = (hookEventName: HookEventName, reply: HookReply) => {
  if (reply === null) return ""
  const { kind, text } = reply
  const details =
    kind === "deny" ? { permissionDecision: "deny", permissionDecisionReason: text } : { additionalContext: text }
  return JSON.stringify(
    kind === "block" ? { decision: "block", reason: text } : { hookSpecificOutput: { hookEventName, ...details } }
  )
}
