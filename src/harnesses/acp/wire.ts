/** The part of the Agent Client Protocol's version 1 that spex uses. A line that fits none of it is passed over. */
import { Schema } from "effect"
import { Usage } from "../../domain/observation.ts"

const Text = Schema.String
const maybe = <S extends Schema.Schema.Any>(schema: S) => Schema.optional(Schema.NullOr(schema))

export const Id = Schema.Union(Text, Schema.Number)

export const Failure = Schema.Struct({ code: Schema.Number, message: Text, data: Schema.optional(Schema.Unknown) })
export type Failure = typeof Failure.Type

export const Line = Schema.Struct({
  ...{ id: maybe(Id), method: maybe(Text), params: Schema.optional(Schema.Unknown) },
  ...{ result: Schema.optional(Schema.Unknown), error: maybe(Failure) }
})

const Content = Schema.Struct({ text: maybe(Text) })

/** Each report of a call has only the fields that have changed. */
export const ToolCall = Schema.Struct({
  ...{ toolCallId: Text, title: maybe(Text), kind: maybe(Text), status: maybe(Text) },
  locations: maybe(Schema.Array(Schema.Struct({ path: Text }))),
  content: maybe(Schema.Array(Schema.Struct({ content: maybe(Content) }))),
  rawInput: Schema.optional(Schema.Unknown),
  rawOutput: Schema.optional(Schema.Unknown)
})
export type ToolCall = typeof ToolCall.Type

export const Update = Schema.Union(
  Schema.Struct({
    sessionUpdate: Schema.Literal("user_message_chunk", "agent_message_chunk", "agent_thought_chunk"),
    content: Content
  }),
  Schema.Struct({ sessionUpdate: Schema.Literal("tool_call", "tool_call_update"), ...ToolCall.fields }),
  Schema.Struct({ sessionUpdate: Schema.Literal("usage_update"), used: Schema.Number })
)
export type Update = typeof Update.Type

export const PermissionRequest = Schema.Struct({
  toolCall: ToolCall,
  options: Schema.Array(Schema.Struct({ optionId: Text, kind: Text }))
})
export type PermissionRequest = typeof PermissionRequest.Type

/** spex's own extension, for an agent that can be made to say more than the protocol does. */
export const Report = Schema.Struct({
  id: maybe(Text),
  usage: maybe(Usage),
  status: maybe(Schema.Number),
  retrying: maybe(Text)
})
export type Report = typeof Report.Type

export const Greeting = Schema.Struct({
  protocolVersion: Schema.Literal(1),
  agentInfo: maybe(Schema.Struct({ version: Text }))
})
export const Opened = Schema.Struct({ sessionId: Text })
export const Stopped = Schema.Struct({ stopReason: Text, usage: maybe(Usage) })

/** Options are chosen by their kinds, since their ids differ between agents. */
export const choice = ({ options }: PermissionRequest, allow: boolean) => {
  const option = options.find(({ kind }) => kind === (allow ? "allow_once" : "reject_once"))
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } }
}

/** No reply confirms a message, so it is known in the saved conversation by this. It also keeps a leading "/" from running a command. */
export const markOf = (id: string) => `<!-- message ${id} -->`
