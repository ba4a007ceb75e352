// An MCP server with one tool, which asks the user to fill in a form and returns what came back.
import { createInterface } from "node:readline"

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }))
const properties = {
  region: { type: "string" },
  copies: { type: "integer", title: "Copies" },
  size: {
    type: "string",
    oneOf: [
      { const: "s", title: "Small" },
      { const: "l", title: "Large" }
    ]
  },
  public: { type: "boolean" },
  extras: { type: "array", items: { type: "string", enum: ["logs", "metrics"] } }
}
const requestedSchema = { type: "object", properties, required: ["region"] }
let call

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line)
  if (method === "initialize") {
    const serverInfo = { name: "forms", version: "1" }
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } })
  } else if (method === "tools/list") {
    send({ id, result: { tools: [{ name: "deploy", description: "Deploys.", inputSchema: { type: "object" } }] } })
  } else if (method === "tools/call") {
    call = id
    send({ id: "form", method: "elicitation/create", params: { message: "Where to?", requestedSchema } })
  } else if (id === "form") {
    send({ id: call, result: { content: [{ type: "text", text: `form ${result.action} ${result.content?.region}` }] } })
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "unknown" } })
  }
}
