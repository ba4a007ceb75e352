// The app-server's framing: one JSON object per line, close to JSON-RPC but not JSON-RPC.
import { setTimeout as sleep } from "node:timers/promises"
import * as is from "./shape.js"

const DRAIN_MS = 100

const id = is.either(is.string, Number.isInteger)
const isMessage = is.either(
  is.strict({ id: is.optional(id), method: is.filled, params: is.any, trace: is.any }),
  is.strict({ id, result: (value) => value !== undefined }),
  is.strict({ id, error: is.loose({ code: Number.isInteger, message: is.filled }) })
)

export const rpcError = (code, message) => Object.assign(new Error(message), { rpcCode: code })

const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`)
const awaited = new Map()
let asked = 0

/** Sends a request to the client and resolves to its whole reply, or to a timeout error. */
export function askClient(method, params, timeoutMs) {
  const id = `server-${++asked}`
  send({ id, method, params })
  const timeout = sleep(timeoutMs, { error: { code: -32022, message: `Client request timed out: ${method}` } })
  return Promise.race([new Promise((resolve) => awaited.set(id, resolve)), timeout])
}

async function answer(methods, { id, method, params = {} }) {
  try {
    if (!Object.hasOwn(methods, method)) throw rpcError(-32601, `Method not found: ${method}`)
    if (!methods[method].accepts(params)) throw rpcError(-32602, `Invalid params for ${method}`)
    const afterwards = []
    send({ id, result: await methods[method].run(params, afterwards) })
    for (const notification of afterwards) send(notification)
  } catch (error) {
    send({ id, error: { code: error.rpcCode ?? -32603, message: error.message } })
  }
}

function receive(methods, line) {
  if (line.trim() === "") return
  let message
  // Neither refusal carries the request's id, so a client that waits only for its own id waits forever.
  try {
    message = JSON.parse(line)
  } catch {
    return send({ id: "parse-error", error: { code: -32700, message: "Parse error" } })
  }
  if (!isMessage(message)) return send({ id: "invalid-message", error: { code: -32600, message: "Invalid message" } })
  if (message.method === undefined) return awaited.get(message.id)?.(message)
  if (message.id !== undefined) return answer(methods, message)
}

/** Serves `{ [method]: { accepts, run } }` until stdin closes; replies that aren't ready soon after are lost. */
export async function listen(methods) {
  const work = []
  let partial = ""
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const lines = (partial + chunk).split("\n")
    partial = lines.pop()
    for (const line of lines) work.push(receive(methods, line))
  }
  await Promise.race([Promise.all([...work, receive(methods, partial)]), sleep(DRAIN_MS)])
}
