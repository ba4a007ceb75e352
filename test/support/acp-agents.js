// OpenCode and Gemini CLI pointed at the scripted model, each through the API that it speaks.
import { taughtCommand } from "../../src/layers/demo/scripted-steps.ts"

const said = (role, text) => ({ type: "message", role, content: [{ text }] })
const result = (output) => ({ type: "function_call_output", output })
const called = { type: "function_call" }

/** A step as a tool's name and input, or null if it is only words. */
const callFor = (step, { conversation }, shell) => {
  if ("say" in step) return null
  if ("tool" in step) return [step.tool, step.input]
  return [shell, { command: step.run ?? `${taughtCommand(conversation)} ${step.spex}`, description: "A step" }]
}

const chatCompletions = ({ model, messages, tools }) => {
  const textsIn = (content) => [content ?? []].flat().map((part) => part.text ?? (part.type ? `[${part.type}]` : part))
  const itemsOf = ({ role, content, tool_calls }) => {
    if (role === "tool") return [result(textsIn(content).join("\n"))]
    return tool_calls ? [called] : textsIn(content).map((text) => said(role, text))
  }
  return {
    model,
    // A request with no tools asks for a title.
    input: tools ? messages.flatMap(itemsOf) : [],
    events: (step, reply) => {
      const [name, input] = callFor(step, reply, "bash") ?? []
      const call = { index: 0, id: reply.id, type: "function", function: { name, arguments: JSON.stringify(input) } }
      const delta = name ? { tool_calls: [call] } : { content: step.say }
      const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 }
      return [{ choices: [{ index: 0, delta, finish_reason: name ? "tool_calls" : "stop" }], usage }]
    }
  }
}

const generateContent = ({ systemInstruction, contents }) => {
  const itemOf = (role, { text, functionCall, functionResponse, inlineData }) => {
    if (functionCall) return called
    if (functionResponse) return result(Object.values(functionResponse.response).join("\n"))
    return said(role === "model" ? "assistant" : role, text ?? `[${inlineData?.mimeType}]`)
  }
  return {
    input: [{ ...systemInstruction, role: "system" }, ...contents].flatMap(({ role, parts = [] }) =>
      parts.map((part) => itemOf(role, part))
    ),
    events: (step, reply) => {
      const [name, args] = callFor(step, reply, "run_shell_command") ?? []
      const parts = [name ? { functionCall: { name, args } } : { text: step.say }]
      const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 }
      return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }]
    }
  }
}

export const openCodeSettings = (baseURL) => ({
  ...{ model: "scripted/m", autoupdate: false, share: "disabled", enabled_providers: ["scripted"] },
  provider: {
    scripted: {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL },
      models: Object.fromEntries(
        ["m", "other"].map((name) => [name, { modalities: { input: ["text", "image"], output: ["text"] } }])
      )
    }
  }
})

export const geminiSettings = {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false, maxAttempts: 1 },
  model: { name: "gemini-2.5-pro" }
}

export const scriptedLogin = "the-scripted-login"

/** By the name of the agent's program. */
export const scriptedAcpAgents = {
  opencode: {
    dialects: { "/v1/chat/completions": chatCompletions },
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1" }),
    files: (modelUrl) => ({
      ".config/opencode/opencode.json": JSON.stringify(openCodeSettings(modelUrl)),
      ".local/share/opencode/auth.json": JSON.stringify({ scripted: { type: "api", key: scriptedLogin } })
    })
  },
  gemini: {
    dialects: { "/v1beta/": generateContent },
    env: (_, modelUrl) => ({ GEMINI_API_KEY: scriptedLogin, GOOGLE_GEMINI_BASE_URL: new URL(modelUrl).origin }),
    files: () => ({ ".gemini/settings.json": JSON.stringify(geminiSettings) })
  }
}
