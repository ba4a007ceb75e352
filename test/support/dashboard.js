import { spawn } from "node:child_process"
import { once } from "node:events"
import { request } from "node:http"
import { text } from "node:stream/consumers"
import { lineSplitter } from "../../src/layers/node/lines.ts"

/** Starts a command that serves the dashboard, in a process group of its own as a shell would. */
export const startDashboard = async ({ repo, env, entry }, args = ["dashboard", "--port", "0"]) => {
  const child = spawn(process.execPath, [entry, ...args, "--json"], { cwd: repo, env, detached: true })
  const ended = once(child, "close")
  let printed = ""
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (printed += chunk))
  const line = await Promise.race([new Promise((first) => child.stdout.on("data", lineSplitter(first))), ended])
  if (typeof line !== "string" || !line.includes('"url"')) throw new Error(`No dashboard: ${printed}`)
  const { url, token } = JSON.parse(line)
  const { origin, port } = new URL(url)

  /** A request to this server with exactly these headers, which `fetch` won't send. */
  const raw = (path, { body, ...options } = {}) =>
    new Promise((resolve, reject) => {
      request({ host: "127.0.0.1", port, path, agent: false, ...options }, (response) =>
        text(response).then(
          (said) => resolve({ status: response.statusCode, headers: response.headers, text: said }),
          reject
        )
      )
        .on("error", reject)
        .end(body)
    })

  const authorization = `Bearer ${token}`
  return {
    url,
    token,
    origin,
    port,
    raw,
    pid: child.pid,
    authorization,
    printed: () => printed,
    /** A GET, or with a body a POST. */
    api: async (route, body, headers = {}) => {
      const response = await fetch(`${origin}/api${route}`, {
        headers: { authorization, ...headers },
        ...(body !== undefined && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) })
      })
      return { status: response.status, json: await response.json() }
    },
    /** As Ctrl-C does, this signals the whole group. */
    end: (signal = "SIGINT") => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal)
      return ended
    }
  }
}
