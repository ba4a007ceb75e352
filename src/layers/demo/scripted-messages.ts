/** A scripted model's side of Anthropic's Messages API. */

import type { Action } from "./scripted-steps.ts"
import { type ConversationItem, type Dialect, type Reply, taughtCommand } from "./scripted-steps.ts"

interface Block {
  readonly type: string
  readonly text?: string
  readonly content?: Content
}
type Content = string | ReadonlyArray<Block>

interface Request {
  readonly model: string
  readonly output_config?: { readonly effort?: string }
  readonly system?: Content
  readonly messages: ReadonlyArray<{ readonly role: string; readonly content: Content }>
}

const blocksOf = (content: Content = []): ReadonlyArray<Block> =>
  typeof content === "string" ? [{ type: "text", text: content }] : content

const textIn = (content?: Content): string =>
  blocksOf(content)
    .map((block) => block.text ?? textIn(block.content))
    .join("\n")

const said = (role: string, text: string): ConversationItem => ({ type: "message", role, content: [{ text }] })

/** A message that steers a turn comes among the agent's own reminders, which may quote earlier prompts too. */
const steer = /The user sent a new message while you were working:.*/s

const itemsOf = (role: string, block: Block): ReadonlyArray<ConversationItem> => {
  if (block.type === "tool_use") return [{ type: "function_call" }]
  const text = textIn([block]) || `[${block.type}]`
  if (block.type !== "tool_result" && role !== "system") return [said(role, text)]
  const steered = steer.exec(text)?.[0]
  return [
    { type: "function_call_output", output: text.replace(steer, "") },
    ...(steered ? [said("user", steered)] : [])
  ]
}

const blockFor = (step: Action, { id, conversation }: Reply) => {
  const call = (name: string, input: object) => ({
    start: { type: "tool_use", id: `toolu_${id}`, name, input: {} },
    delta: { type: "input_json_delta", partial_json: JSON.stringify(input) }
  })
  if ("say" in step) return { start: { type: "text", text: "" }, delta: { type: "text_delta", text: step.say } }
  if ("spawn" in step) return call("Agent", { description: step.name ?? id, prompt: step.spawn })
  if ("tool" in step) return call(step.tool, step.input)
  if ("spex" in step) return call("Bash", { command: `${taughtCommand(conversation)} ${step.spex}` })
  const escalation = step.escalate && { dangerouslyDisableSandbox: true, description: step.escalate }
  return call("Bash", { command: step.run, ...escalation })
}

export const messagesApi: Dialect = (body) => {
  const { model, output_config, system, messages } = body as Request
  return {
    input: [
      said("developer", textIn(system)),
      ...messages.flatMap(({ role, content }) => blocksOf(content).flatMap((block) => itemsOf(role, block)))
    ],
    model,
    effort: output_config?.effort,
    events: (step, reply) => {
      const { start, delta } = blockFor(step, reply)
      const message = { id: `msg_${reply.id}`, type: "message", role: "assistant", model, content: [] }
      return [
        {
          type: "message_start",
          message: {
            ...message,
            usage: { input_tokens: 100, cache_read_input_tokens: reply.cachedTokens, output_tokens: 1 }
          }
        },
        { type: "content_block_start", index: 0, content_block: start },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        {
          type: "message_delta",
          delta: { stop_reason: start.type === "text" ? "end_turn" : "tool_use" },
          usage: { output_tokens: 10 }
        },
        { type: "message_stop" }
      ]
    }
  }
}
