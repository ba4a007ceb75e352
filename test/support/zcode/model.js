// A scripted chat-completions model on loopback, for the stand-in or a real z-code.
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { mkdirSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { json } from "node:stream/consumers"

const textOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "")

// Decided from the request alone, so that parallel sessions and retries can't disturb each other's place.
function findStep(scripts, messages) {
  // Longest first, so that "child 10" is not taken for "child 1".
  const cues = [...scripts.keys()].sort((a, b) => b.length - a.length)
  let replies = 0
  for (const message of messages.toReversed()) {
    if (message.role === "assistant") replies++
    const cue = message.role === "user" ? cues.find((cue) => textOf(message).includes(cue)) : undefined
    if (cue !== undefined) return scripts.get(cue)[replies]
  }
  return undefined
}

function toolCallOf(step) {
  if ("run" in step) return ["Bash", { command: step.run }]
  // The description comes back to the parent in the child's notification, so it must not repeat the child's cue.
  if ("spawn" in step) return ["Agent", { description: step.description ?? "Sub-task", prompt: step.spawn }]
  if ("tool" in step) return [step.tool, step.input ?? {}]
  throw new Error(`Not a step: ${JSON.stringify(step)}`)
}

function deltaOf(step) {
  if ("say" in step) return { content: step.say }
  const [name, input] = toolCallOf(step)
  const id = `call_${randomUUID()}`
  return { tool_calls: [{ index: 0, id, type: "function", function: { name, arguments: JSON.stringify(input) } }] }
}

function eventStream(model, delta) {
  const head = { id: `chatcmpl-${randomUUID()}`, object: "chat.completion.chunk", created: 0, model }
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason: delta.tool_calls ? "tool_calls" : "stop" }] },
    { choices: [], usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } }
  ]
  return `${chunks.map((chunk) => `data: ${JSON.stringify({ ...head, ...chunk })}\n\n`).join("")}data: [DONE]\n\n`
}

function providerConfig(baseUrl) {
  const config = {
    group: "standard-personal",
    access: { type: "api-key", apiKey: "unused" },
    personalModelIds: ["scripted"],
    api: { type: "openai-chat-completions", baseUrl }
  }
  return {
    schemaVersion: 1,
    config: {
      providerConfigRules: { providerRules: [{ providerId: "test", providerName: "Test", config }] },
      modelConfigRules: { providerModelRules: [], manualProviderModelRules: [] },
      defaultModelSelection: { providerId: "test", modelId: "scripted" }
    }
  }
}

/**
 * `on(cue, steps)` scripts the replies that follow the last user message containing `cue`; otherwise it says "ok".
 * A step is `{ run }`, `{ tool, input }`, `{ spawn, description? }`, `{ say }`, `{ fail: true }`, or a function, async
 * if it wants to hold the turn open, from the conversation's text to a step.
 */
export async function startChatModel() {
  const scripts = new Map()
  const requests = []
  const server = createServer(async (request, response) => {
    if (request.method !== "POST" || request.url !== "/v1/chat/completions") return response.writeHead(404).end()
    try {
      const body = await json(request)
      requests.push(body)
      let step = findStep(scripts, body.messages)
      while (typeof step === "function") step = await step(body.messages.map(textOf).join("\n"))
      if (step?.fail) throw new Error("scripted failure")
      const stream = eventStream(body.model, deltaOf(step ?? { say: "ok" }))
      response.writeHead(200, { "content-type": "text/event-stream" }).end(stream)
    } catch ({ message }) {
      response.writeHead(500, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }))
    }
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const url = `http://127.0.0.1:${server.address().port}/v1`
  return {
    url,
    requests,
    on(cue, steps) {
      scripts.set(cue, steps)
    },
    configure(homeDir) {
      const folder = join(homeDir, ".zcode", "v2")
      mkdirSync(folder, { recursive: true })
      writeFileSync(join(folder, "provider_config.json"), JSON.stringify(providerConfig(url), null, 2))
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve))
      // A held turn would otherwise keep the server open.
      server.closeAllConnections()
      await closed
    }
  }
}
