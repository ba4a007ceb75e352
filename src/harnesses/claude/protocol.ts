/** The lines that `claude -p` reads and writes as `stream-json`, as far as spex uses them. */
import { Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { Message } from "../../domain/record/outbox.ts"

const Text = Schema.String
const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optional(Schema.NullOr(schema))
export const Fields = Schema.Record({ key: Text, value: Schema.Unknown })

export const streamFlags = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]

/** Without this variable, Claude Code doesn't say when the agent and all of its sub-agents have finished. */
export const streamVariables = { CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1" }

const ToolRequest = Schema.Struct({
  subtype: Schema.Literal("can_use_tool"),
  tool_name: Text,
  input: Fields,
  agent_id: maybe(Text),
  description: maybe(Text),
  decision_reason: maybe(Text),
  decision_reason_type: maybe(Text),
  blocked_path: maybe(Text)
})
export type ToolRequest = typeof ToolRequest.Type

const FormRequest = Schema.Struct({
  subtype: Schema.Literal("elicitation"),
  mcp_server_name: Text,
  message: Text,
  url: maybe(Text),
  requested_schema: maybe(Schema.Struct({ properties: maybe(Fields), required: maybe(Schema.Array(Text)) }))
})
export type FormRequest = typeof FormRequest.Type

/** Something that the agent waits for a person to allow or answer. */
export const Asked = Schema.Struct({ request_id: Text, request: Schema.Union(ToolRequest, FormRequest) })
export type Asked = typeof Asked.Type

const line = <Type extends string, Rest extends Schema.Struct.Fields>(type: Type, fields: Rest) =>
  Schema.Struct({ type: Schema.Literal(type), ...fields })

const Result = line("result", {
  is_error: Schema.Boolean,
  result: maybe(Text),
  errors: maybe(Schema.Array(Text)),
  terminal_reason: maybe(Text),
  api_error_status: maybe(Schema.Number)
})
export type Result = typeof Result.Type

export const outputLines = {
  state: line("system", { subtype: Schema.Literal("session_state_changed"), state: Text }),
  retry: line("system", {
    subtype: Schema.Literal("api_retry"),
    attempt: Schema.Number,
    error: Text,
    error_status: Schema.NullOr(Schema.Number)
  }),
  lifecycle: line("command_lifecycle", { command_uuid: Text, state: Text }),
  assistant: line("assistant", {
    parent_tool_use_id: Schema.NullOr(Text),
    error: maybe(Text),
    api_error_params: maybe(Schema.Struct({ compaction_error: maybe(Text) }))
  }),
  limit: line("rate_limit_event", {
    rate_limit_info: Schema.Struct({
      status: Text,
      resetsAt: maybe(Schema.Number),
      isUsingOverage: maybe(Schema.Boolean)
    })
  }),
  request: line("control_request", { request_id: Text, request: Schema.Unknown }),
  withdrawal: line("control_cancel_request", { request_id: Text }),
  response: line("control_response", {
    response: Schema.Struct({ request_id: Text, response: Schema.optional(Schema.Unknown), error: maybe(Text) })
  }),
  result: Result
}

const Output = Schema.Union(...Object.values(outputLines))
export type Output = typeof Output.Type

const decodeOutput = jsonDecoder(Output)

/** Null for the many lines that spex has no use for. */
export const readOutput = (text: string) => Either.getOrNull(decodeOutput(text))

export const HooksListing = Schema.Struct({
  hooks: Schema.Array(Schema.Struct({ event: Text, commandText: Text, disabled: maybe(Schema.Boolean) })),
  errors: maybe(Schema.Array(Schema.Struct({ file: maybe(Text), path: maybe(Text), message: Text })))
})

export const SettingsInForce = Schema.Struct({
  effective: Schema.Struct({
    permissions: maybe(Schema.Struct({ deny: maybe(Schema.Array(Text)), ask: maybe(Schema.Array(Text)) })),
    sandbox: maybe(
      Schema.Struct({
        enabled: maybe(Schema.Boolean),
        autoAllowBashIfSandboxed: maybe(Schema.Boolean),
        excludedCommands: maybe(Schema.Array(Text)),
        filesystem: maybe(Schema.Struct({ disabled: maybe(Schema.Boolean) }))
      })
    )
  })
})

/** Claude Code would run `/word` as a command, and read the file that `@path` names, outside the sandbox. */
const wouldBeExpanded = /^\s*\/|(?<!\w)@\S/

export const imageBlock = (mediaType: string, data: string) => ({
  type: "image",
  source: { type: "base64", media_type: mediaType, data }
})

export const userLine = ({ id, text }: Message, images: ReadonlyArray<object>, fields: object = {}) =>
  JSON.stringify({
    type: "user",
    uuid: id,
    message: { role: "user", content: images.length === 0 ? text : [...images, { type: "text", text }] },
    ...(wouldBeExpanded.test(text) && { client_composed: true }),
    ...fields
  })

/** spex makes each kind of request at most once in a run, so the kind serves as the id. */
export const requestLine = (subtype: string, fields: object = {}) =>
  JSON.stringify({ type: "control_request", request_id: subtype, request: { subtype, ...fields } })

export const responseLine = (id: string, response: object) =>
  JSON.stringify({ type: "control_response", response: { subtype: "success", request_id: id, response } })

export const refusalLine = (id: string, error: string) =>
  JSON.stringify({ type: "control_response", response: { subtype: "error", request_id: id, error } })
