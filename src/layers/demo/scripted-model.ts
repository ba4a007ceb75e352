import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"

export type Step =
  /** A shell command. With `escalate` as its reason, it asks to run outside the sandbox. */
  | { readonly run: string; readonly escalate?: string; readonly yieldMs?: number }
  /** Arguments for spex, run with the command that the agent was taught. */
  | { readonly spex: string }
  | { readonly spawn: string }
  /** Any other of the agent's tools. */
  | { readonly tool: string; readonly input: object; readonly namespace?: string }
  | { readonly say: string }
  | { readonly fail: true }

/** A function can look at the conversation, and hold the turn open until it returns. */
export type Script = ReadonlyArray<Step | ((conversation: string) => Step | Promise<Step>)>

export interface ConversationItem {
  readonly type: string
  readonly role?: string
  readonly content?: ReadonlyArray<{ readonly text?: string }>
  readonly output?: unknown
}

export const textOf = ({ content, output }: ConversationItem) =>
  content?.map(({ text }) => text ?? "").join("\n") ?? (typeof output === "string" ? output : "")

const itemFor = (step: Exclude<Step, { fail: true }>, id: string, conversation: string) => {
  const call = (name: string, input: object) => ({
    type: "function_call",
    call_id: id,
    name,
    arguments: JSON.stringify(input)
  })
  if ("say" in step)
    return { type: "message", role: "assistant", id, content: [{ type: "output_text", text: step.say }] }
  if ("spawn" in step) return { ...call("spawn_agent", { message: step.spawn }), namespace: "multi_agent_v1" }
  if ("tool" in step) return { ...call(step.tool, step.input), namespace: step.namespace }
  if ("spex" in step) {
    const taught = /^(['/].*) session ask --note/m.exec(conversation)?.[1] ?? "spex-was-never-taught"
    return call("exec_command", { cmd: `${taught} ${step.spex}`, yield_time_ms: 30_000 })
  }
  const escalation = step.escalate && { sandbox_permissions: "require_escalated", justification: step.escalate }
  return call("exec_command", { cmd: step.run, yield_time_ms: step.yieldMs ?? 30_000, ...escalation })
}

/**
 * A model on loopback that speaks the Responses API. It finds the last user message that holds a cue, and plays that
 * cue's script, one step for each reply since. With nothing left to play, it says "Done."
 */
export const startScriptedModel = async () => {
  const scripts = new Map<string, Script>()
  const requests: Array<{ readonly at: number; readonly input: ReadonlyArray<ConversationItem> }> = []

  const nextStep = (input: ReadonlyArray<ConversationItem>) => {
    let replies = 0
    for (const item of input.toReversed()) {
      if (item.type === "function_call" || item.role === "assistant") replies++
      if (item.role !== "user") continue
      const text = textOf(item)
      const [cue] = [...scripts.keys()].filter((one) => text.includes(one)).sort((a, b) => b.length - a.length)
      if (cue !== undefined) return scripts.get(cue)?.[replies]
    }
    return undefined
  }

  const answer = async (body: unknown) => {
    const { input } = body as { input: ReadonlyArray<ConversationItem> }
    const id = `r${requests.push({ at: performance.now(), input })}`
    const conversation = input.map(textOf).join("\n")
    const next = nextStep(input) ?? { say: "Done." }
    const step = typeof next === "function" ? await next(conversation) : next
    if ("fail" in step) throw new Error("scripted failure")
    const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 }
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item: itemFor(step, id, conversation) },
      { type: "response.completed", response: { id, usage } }
    ]
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join("")
  }

  const server = createServer((request, response) => {
    json(request)
      .then(answer)
      .then(
        (events) => response.writeHead(200, { "content-type": "text/event-stream" }).end(events),
        (error) => response.writeHead(500).end(String(error))
      )
  })
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening))

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    on: (cue: string, script: Script) => void scripts.set(cue, script),
    close: () => {
      server.close()
      server.closeAllConnections()
    }
  }
}
