import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { scriptedCodex } from "../../src/harnesses/codex/scripted.ts"

/** A script step that calls any of the agent's tools. It needs the agent from `agentWithAnyTool`. */
export const callTool = (name, input, namespace) => ({
  say: JSON.stringify({ type: "function_call", name, namespace, arguments: JSON.stringify(input) })
})

const asCall = (_, value) => {
  const said = value?.content?.[0]?.text
  return said?.startsWith('{"type":"function_call"') ? { ...JSON.parse(said), call_id: value.id } : value
}

/** Scripted Codex behind a relay that turns each `callTool` step into the call itself. */
export const agentWithAnyTool = async (settings) => {
  const agent = scriptedCodex(settings)
  let modelUrl
  const relay = createServer(async (request, response) => {
    try {
      const reply = await fetch(`${modelUrl}/responses`, { method: "POST", body: await text(request) })
      const events = (await reply.text()).replace(/(?<=^data: ).*/gm, (data) =>
        JSON.stringify(JSON.parse(data, asCall))
      )
      response.writeHead(reply.status, { "content-type": "text/event-stream" }).end(events)
    } catch {
      response.destroy()
    }
  })
  await new Promise((listening) => relay.listen(0, "127.0.0.1", listening).unref())
  const files = (url) => {
    modelUrl = url
    return agent.files(`http://127.0.0.1:${relay.address().port}/v1`)
  }
  return { ...agent, files }
}
