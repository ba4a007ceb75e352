// The model client: streaming chat completions, found the way the real CLI finds them.
import { homedir } from "node:os"
import { join } from "node:path"
import { readJson } from "./files.js"
import { unlessExiting } from "./processes.js"

export function loadProvider() {
  const path = join(process.env.ZCODE_DATA_BASE_DIR || homedir(), ".zcode", "v2", "provider_config.json")
  const { defaultModelSelection: selection, providerConfigRules } = readJson(path)?.config ?? {}
  const config = providerConfigRules?.providerRules?.find((rule) => rule.providerId === selection?.providerId)?.config
  if (!config?.personalModelIds?.includes(selection.modelId)) throw new Error(`No model is configured in ${path}`)
  const { type, baseUrl } = config.api
  if (type !== "openai-chat-completions" || !["127.0.0.1", "localhost", "[::1]"].includes(new URL(baseUrl).hostname)) {
    throw new Error("The stand-in speaks only openai-chat-completions, and only on loopback.")
  }
  return { ...selection, baseUrl, apiKey: config.access?.apiKey }
}

function assemble(stream) {
  const reply = { text: "", calls: [], usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 } }
  for (const [, data] of stream.matchAll(/^data: *(\{[^\n]*)/gm)) {
    const { choices, usage } = JSON.parse(data)
    const { delta = {}, finish_reason: stopReason } = choices?.[0] ?? {}
    reply.text += delta.content ?? ""
    reply.stopReason = stopReason ?? reply.stopReason
    for (const part of delta.tool_calls ?? []) {
      reply.calls[part.index] ??= {
        id: part.id,
        type: "function",
        function: { name: part.function.name, arguments: "" }
      }
      reply.calls[part.index].function.arguments += part.function.arguments ?? ""
    }
    if (usage) {
      const { prompt_tokens: inputTokens, completion_tokens: outputTokens, total_tokens: totalTokens } = usage
      reply.usage = { inputTokens, outputTokens, totalTokens }
    }
  }
  if (!reply.stopReason) throw new Error("The model's reply was not a complete event stream.")
  return reply
}

export async function complete({ baseUrl, apiKey, modelId }, messages, tools) {
  await unlessExiting()
  try {
    const response = await fetch(`${baseUrl}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${apiKey}` },
      body: JSON.stringify({ model: modelId, stream: true, stream_options: { include_usage: true }, messages, tools })
    })
    const body = await response.text()
    if (!response.ok) throw new Error(`The model answered HTTP ${response.status}: ${body}`)
    return assemble(body)
  } finally {
    await unlessExiting()
  }
}
