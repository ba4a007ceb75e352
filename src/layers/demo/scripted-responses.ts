/** A scripted model's side of OpenAI's Responses API. */

import type { Action } from "./scripted-steps.ts"
import { type ConversationItem, type Dialect, type Reply, taughtCommand } from "./scripted-steps.ts"

type Tools = ReadonlyArray<{ readonly name?: string; readonly tools?: Tools }>

interface Request {
  readonly input: ReadonlyArray<ConversationItem & { readonly tools?: Tools }>
  readonly tools?: Tools
  readonly model?: string
  readonly reasoning?: { readonly effort?: string } | null
}

/** Codex gives the models that it knows a tool that runs JavaScript, and they reach the shell only through that. */
const offersExec = (tools: Tools = []): boolean => tools.some((tool) => tool.name === "exec" || offersExec(tool.tools))

const itemFor = (step: Action, { id, conversation }: Reply, hasRealTools: boolean) => {
  const call = (name: string, input: object, namespace?: string) => ({
    type: "function_call",
    call_id: id,
    name,
    namespace,
    arguments: JSON.stringify(input)
  })
  const shell = (input: object) => {
    if (!hasRealTools) return call("exec_command", input)
    // Without the first line, the call would return after 30 s of waiting for an approval.
    const code = `// @exec: {"yield_time_ms": 300000}\ntext(await tools.exec_command(${JSON.stringify(input)}))`
    return { type: "custom_tool_call", call_id: id, name: "exec", input: code }
  }

  if ("say" in step)
    return { type: "message", role: "assistant", id, content: [{ type: "output_text", text: step.say }] }
  if ("spawn" in step) {
    return hasRealTools
      ? call("spawn_agent", { task_name: step.name ?? id, message: step.spawn, fork_turns: "none" }, "collaboration")
      : call("spawn_agent", { message: step.spawn }, "multi_agent_v1")
  }
  if ("tool" in step) return call(step.tool, step.input, step.namespace)
  if ("spex" in step) return shell({ cmd: `${taughtCommand(conversation)} ${step.spex}`, yield_time_ms: 30_000 })
  const escalation = step.escalate && { sandbox_permissions: "require_escalated", justification: step.escalate }
  return shell({ cmd: step.run, yield_time_ms: step.yieldMs ?? 30_000, ...escalation })
}

export const responsesApi: Dialect = (body) => {
  const { input, tools, model, reasoning } = body as Request
  const hasRealTools = offersExec(tools) || input.some((item) => offersExec(item.tools))
  const usage = (cached: number) => ({
    input_tokens: 100 + cached,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: 10,
    total_tokens: 110 + cached
  })
  return {
    input,
    model,
    effort: reasoning?.effort,
    events: (step, reply) => [
      { type: "response.created", response: { id: reply.id } },
      { type: "response.output_item.done", item: itemFor(step, reply, hasRealTools) },
      { type: "response.completed", response: { id: reply.id, usage: usage(reply.cachedTokens) } }
    ]
  }
}
