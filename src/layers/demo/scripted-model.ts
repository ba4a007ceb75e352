import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import { itemFor, type Step } from "./scripted-steps.ts"

export type { Step }

/** A function can look at the conversation, and hold the turn open until it returns. */
export type Script = ReadonlyArray<Step | ((conversation: string) => Step | Promise<Step>)>

type Parts = ReadonlyArray<{ readonly text?: string; readonly encrypted_content?: string }>
type Tools = ReadonlyArray<{ readonly name?: string; readonly tools?: Tools }>

export interface ConversationItem {
  readonly type: string
  readonly role?: string
  readonly content?: Parts
  readonly output?: string | Parts
  readonly tools?: Tools
}

interface Request {
  readonly input: ReadonlyArray<ConversationItem>
  readonly tools?: Tools
  readonly model?: string
  readonly reasoning?: { readonly effort?: string } | null
}

/** A message between agents arrives as "encrypted", in whatever form the model wrote it. */
export const textOf = ({ content, output }: ConversationItem) => {
  const body = content ?? output ?? ""
  return typeof body === "string" ? body : body.map((part) => part.text ?? part.encrypted_content ?? "").join("\n")
}

const offersExec = (tools: Tools = []): boolean => tools.some((tool) => tool.name === "exec" || offersExec(tool.tools))

const isReply = ({ type, role }: ConversationItem) =>
  type === "function_call" || type === "custom_tool_call" || role === "assistant"

/**
 * A model on loopback that speaks the Responses API. It finds the last user message that holds a cue, and plays that
 * cue's script, one step for each reply since. With nothing left to play, it says "Done."
 */
export const startScriptedModel = async () => {
  const scripts = new Map<string, Script>()
  const requests: Array<{
    readonly at: number
    readonly input: ReadonlyArray<ConversationItem>
    readonly authorization: string | undefined
    readonly model: string | undefined
    readonly effort: string | undefined
  }> = []

  const nextStep = (input: ReadonlyArray<ConversationItem>) => {
    let replies = 0
    for (const item of input.toReversed()) {
      if (isReply(item)) replies++
      if (item.role !== "user" && item.type !== "agent_message") continue
      const text = textOf(item)
      const [cue] = [...scripts.keys()].filter((one) => text.includes(one)).sort((a, b) => b.length - a.length)
      if (cue !== undefined) return scripts.get(cue)?.[replies]
    }
    return undefined
  }

  const answer = async (body: unknown, authorization: string | undefined) => {
    const { input, tools, model, reasoning } = body as Request
    const hasRealTools = offersExec(tools) || input.some((item) => offersExec(item.tools))
    const id = `r${requests.push({ at: performance.now(), input, authorization, model, effort: reasoning?.effort })}`
    const conversation = input.map(textOf).join("\n")
    const next = nextStep(input) ?? { say: "Done." }
    const step = typeof next === "function" ? await next(conversation) : next
    if ("fail" in step) throw new Error("scripted failure")
    const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 }
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item: itemFor(step, { id, conversation, hasRealTools }) },
      { type: "response.completed", response: { id, usage } }
    ]
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join("")
  }

  const server = createServer((request, response) => {
    json(request)
      .then((body) => answer(body, request.headers.authorization))
      .then(
        (events) => response.writeHead(200, { "content-type": "text/event-stream" }).end(events),
        (error) => response.writeHead(500).end(String(error))
      )
  })
  const listen = (port: number) => new Promise<void>((listening) => server.listen(port, "127.0.0.1", listening))
  await listen(0)
  const { port } = server.address() as AddressInfo

  return {
    url: `http://127.0.0.1:${port}/v1`,
    requests,
    on: (cue: string, script: Script) => void scripts.set(cue, script),
    /** Listens at the same address again, after `close`. */
    reopen: () => listen(port),
    close: () => {
      server.close()
      server.closeAllConnections()
    }
  }
}
