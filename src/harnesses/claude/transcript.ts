/** Reading the conversation that Claude Code saves. A line that doesn't fit is passed over. */

import { Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { type Activity, addUsage, type SubagentRow, type Usage } from "../../domain/observation.ts"
import { editedFile, isReport, textField } from "../shared/claude-family.ts"
import { Fields } from "./protocol.ts"
import { declined } from "./requests.ts"

const Text = Schema.String
const optional = Schema.optional

const Words = Schema.Union(Text, Schema.Array(Schema.Struct({ text: optional(Text) })))

const Block = Schema.Struct({
  type: Text,
  text: optional(Text),
  id: optional(Text),
  name: optional(Text),
  input: optional(Fields),
  tool_use_id: optional(Text),
  content: optional(Words),
  is_error: optional(Schema.Boolean)
})
type Block = typeof Block.Type

const Count = optional(Schema.NullOr(Schema.Number))
const Tokens = Schema.Struct({
  input_tokens: Schema.Number,
  output_tokens: Schema.Number,
  cache_creation_input_tokens: Count,
  cache_read_input_tokens: Count
})

export const Entry = Schema.Struct({
  type: Schema.Literal("user", "assistant", "attachment"),
  uuid: Text,
  timestamp: Text,
  isApiErrorMessage: optional(Schema.Boolean),
  isMeta: optional(Schema.Boolean),
  isCompactSummary: optional(Schema.Boolean),
  message: optional(
    Schema.Struct({ id: optional(Text), content: Schema.Union(Text, Schema.Array(Block)), usage: optional(Tokens) })
  ),
  attachment: optional(Schema.Struct({ type: Text, prompt: optional(Words) })),
  toolUseResult: optional(Schema.Unknown)
})
type Entry = typeof Entry.Type

const decode = jsonDecoder(Entry)

/** Most of the file is copies of requests, which are not worth parsing. */
const readEntry = (line: string) => (line.startsWith('{"parentUuid"') ? Either.getOrNull(decode(line)) : null)

const wordsOf = (words: typeof Words.Type = "") =>
  typeof words === "string" ? words : words.flatMap(({ text }) => text ?? []).join("\n")

const describeCall = ({ name = "", input = {} }: Block): Pick<Activity, "kind" | "text"> => {
  const [command, file] = [textField(input, "command"), editedFile(name, input)]
  if (name === "Bash" && command !== null) return { kind: "command", text: command }
  if (file !== null) return { kind: "edit", text: file }
  return {
    kind: "tool",
    text: `${name} ${textField(input, "file_path") ?? textField(input, "description") ?? JSON.stringify(input)}`
  }
}

const tagged = (text: string, tag: string) => new RegExp(`<${tag}>([^<]*)</${tag}>`).exec(text)?.[1]

const endings: Readonly<Record<string, SubagentRow["status"]>> = { completed: "success", failed: "failed" }

/** Claude Code marks each of these only as an error, and words a call that an interrupt has cut short as a refusal. */
const failureIn = (detail: string) => {
  if (detail === declined || /^Permission (to use|for this) .* denied/s.test(detail)) return "denied"
  return /\[Request interrupted by user|^The user doesn't want to proceed|^\[?Tool (call|execution) (was )?interrupted/m.test(
    detail
  )
    ? "interrupted"
    : "failed"
}

/** Folds a transcript's lines into what was said and done, its sub-agents and its tokens. */
export const makeReading = () => {
  const entries: Array<Activity> = []
  const calls = new Map<string | undefined, Activity>()
  const subagents = new Map<string | undefined, SubagentRow>()
  /** Each block of a reply is a line of its own, and repeats the reply's count. */
  const replies = new Map<string | undefined, Usage>()
  let fault: string | null = null

  const heard = (text: string, { uuid: id, timestamp: at }: Entry) => {
    if (!isReport(text)) return void entries.push({ id, at, kind: "prompt", text, detail: null })
    const row = [...subagents.values()].find(({ childSessionId }) => childSessionId === tagged(text, "task-id"))
    const status = endings[tagged(text, "status") ?? ""] ?? "cancelled"
    if (row) subagents.set(row.parentToolCallId, { ...row, status, endedAt: Date.parse(at) })
  }

  const called = (block: Block, { timestamp: at }: Entry) => {
    const { id = "", name, input } = block
    calls.set(id, { id, at, ...describeCall(block), detail: null })
    if (name !== "Agent" && name !== "Task") return
    const [subagentType, summaryText] = [
      textField(input, "subagent_type") ?? "general-purpose",
      textField(input, "description") ?? ""
    ]
    subagents.set(id, {
      kind: "subagent",
      subagentType,
      status: "running",
      summaryText,
      parentToolCallId: id,
      startedAt: Date.parse(at)
    })
  }

  const returned = ({ tool_use_id: id, content, is_error }: Block, { toolUseResult, timestamp }: Entry) => {
    const [call, row] = [calls.get(id), subagents.get(id)]
    const isLaunch = textField(toolUseResult, "status") === "async_launched"
    const detail = isLaunch ? null : wordsOf(content) || null
    if (call) entries.push({ ...call, detail, ...(is_error && { state: failureIn(detail ?? "") }) })
    calls.delete(id)
    if (row === undefined) return
    const childSessionId = textField(toolUseResult, "agentId")
    const ended = { status: is_error ? "failed" : "success", endedAt: Date.parse(timestamp) } as const
    subagents.set(id, {
      ...row,
      ...(childSessionId && { childSessionId }),
      ...(isLaunch ? { backgrounded: true } : ended)
    })
  }

  const take = (line: string) => {
    const entry = readEntry(line)
    if (entry === null) return
    const { type, uuid: id, timestamp: at, message, attachment } = entry
    if (attachment?.type === "queued_command") heard(wordsOf(attachment.prompt), entry)
    if (message === undefined) return
    const { content, usage } = message
    for (const block of typeof content === "string" ? [] : content) {
      if (block.type === "tool_use") called(block, entry)
      if (block.type === "tool_result") returned(block, entry)
    }
    const text = wordsOf(content)
    fault = entry.isApiErrorMessage ? text : null
    const isAgentsOwn = entry.isMeta || entry.isCompactSummary || text.startsWith("[Request interrupted by user")
    if (type === "user" && (isReport(text) || (text !== "" && !isAgentsOwn))) heard(text, entry)
    if (type === "assistant" && text.trim() !== "") entries.push({ id, at, kind: "message", text, detail: null })
    if (usage === undefined) return
    const inputTokens =
      usage.input_tokens + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0)
    replies.set(message.id, {
      inputTokens,
      outputTokens: usage.output_tokens,
      totalTokens: inputTokens + usage.output_tokens,
      cachedTokens: usage.cache_read_input_tokens ?? 0
    })
  }

  return {
    take,
    entries,
    /** The API's error, if the conversation ends with one. */
    fault: () => fault,
    unfinished: () => [...calls.values()],
    subagents: () => [...subagents.values()],
    usage: () => [...replies.values()].reduce<Usage | null>(addUsage, null)
  }
}
