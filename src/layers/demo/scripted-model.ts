import { createServer, type IncomingMessage } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import { messagesApi } from "./scripted-messages.ts"
import { responsesApi } from "./scripted-responses.ts"
import type { ConversationItem, Dialect, HttpError, Step } from "./scripted-steps.ts"

export type { Step }

/** A function can look at the conversation, and hold the turn open until it returns. */
export type Script = ReadonlyArray<Step | ((conversation: string) => Step | Promise<Step>)>

/** A message between agents arrives as "encrypted", in whatever form the model wrote it. */
export const textOf = ({ content, output }: ConversationItem) => {
  const body = content ?? output ?? ""
  return typeof body === "string" ? body : body.map((part) => part.text ?? part.encrypted_content ?? "").join("\n")
}

const httpError = ({ status, type = "api_error", message = "scripted failure", headers }: HttpError) => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  text: JSON.stringify({ type: "error", error: { type, message } })
})

const isReply = ({ type, role }: ConversationItem) =>
  type === "function_call" || type === "custom_tool_call" || role === "assistant"

/**
 * A model on loopback that speaks the Responses API, the Messages API, and `others` by the start of their paths. It finds
 * the last user message that holds a cue, and plays that cue's script, one step for each reply since. With nothing left
 * to play, it says "Done."
 */
export const startScriptedModel = async (others: Readonly<Record<string, Dialect>> = {}) => {
  const dialects = Object.entries({ ...others, "/v1/messages": messagesApi })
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
      // An agent may be shown the latest commits, whose subjects are other tasks' cues.
      const text = textOf(item).replace(/^Recent commits:\n(.+\n)+/m, "")
      const [cue] = [...scripts.keys()].filter((one) => text.includes(one)).sort((a, b) => b.length - a.length)
      if (cue !== undefined) return scripts.get(cue)?.[replies]
    }
    return undefined
  }

  // `requests` may be emptied, and Claude Code drops a tool call whose id it has seen.
  let answered = 0
  const settings = { cachedTokens: 0 }

  const answer = async (request: IncomingMessage) => {
    const body = await json(request)
    const [, dialect = responsesApi] = dialects.find(([path]) => request.url?.startsWith(path)) ?? []
    const { events, ...asked } = dialect(body)
    const { input } = asked
    requests.push({ at: performance.now(), authorization: request.headers.authorization, ...asked })
    const id = `r${++answered}`
    const conversation = input.map(textOf).join("\n")
    const next = nextStep(input) ?? { say: "Done." }
    const step = typeof next === "function" ? await next(conversation) : next
    if ("fail" in step) return httpError(step.fail === true ? { status: 500 } : step.fail)
    const text = ("events" in step ? step.events : events(step, { id, conversation, ...settings }))
      .map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`)
      .join("")
    return { status: 200, headers: { "content-type": "text/event-stream" }, text }
  }

  const server = createServer((request, response) => {
    answer(request).then(
      ({ status, headers, text }) => response.writeHead(status, headers).end(text),
      (error) => response.writeHead(500).end(String(error))
    )
  })
  const listen = (port: number) => new Promise<void>((listening) => server.listen(port, "127.0.0.1", listening))
  await listen(0)
  const { port } = server.address() as AddressInfo

  return {
    url: `http://127.0.0.1:${port}/v1`,
    requests,
    settings,
    on: (cue: string, script: Script) => void scripts.set(cue, script),
    /** Listens at the same address again, after `close`. */
    reopen: () => listen(port),
    close: () => {
      server.close()
      server.closeAllConnections()
    }
  }
}
