import { readdirSync, realpathSync } from "node:fs"
import { connect } from "node:net"
import { WebSocket } from "ws"
import { scriptedCodex } from "../../src/harnesses/codex/scripted.ts"
import { openPlayground } from "../../src/layers/demo/playground.ts"
import { processesIn } from "../../test/support/processes.js"
import { codex } from "./install.js"

/** A plain client of a Codex server, with nothing of spex's in it. */
export const bareClient = async (socket) => {
  const ws = new WebSocket("ws://localhost/rpc", {
    createConnection: () => connect(realpathSync(socket)),
    perMessageDeflate: false
  })
  await new Promise((open, fail) => ws.on("open", open).on("error", fail))
  const waiting = new Set()
  ws.on("message", (data) => {
    const frame = JSON.parse(data)
    for (const one of waiting)
      if (one.matches(frame) && waiting.delete(one)) one.resolve({ ...frame, at: performance.now() })
  })
  const next = (matches) => new Promise((resolve) => waiting.add({ matches, resolve }))
  let lastId = 0
  const call = async (method, params) => {
    const id = ++lastId
    ws.send(JSON.stringify({ id, method, params }))
    const { result, error } = await next((frame) => frame.id === id && !frame.method)
    if (error) throw new Error(`${method}: ${error.message}`)
    return result
  }
  await call("initialize", { clientInfo: { name: "bare", version: "0" }, capabilities: { experimentalApi: true } })
  ws.send('{"method":"initialized"}')
  const notice = (method, threadId) => next((frame) => frame.method === method && frame.params.threadId === threadId)
  return { call, notice, close: () => ws.terminate() }
}

/** An initialised throwaway project, with the real Codex and the scripted model. */
export const openWorld = async (entry, codexSettings, { harness = "codex", ...options } = {}) => {
  const playground = await openPlayground({ entry, program: codex, agent: scriptedCodex(codexSettings), ...options })
  const json = async (...args) => {
    const { exitCode, stdout, stderr } = await playground.spex([...args, "--json"])
    if (exitCode !== 0) throw new Error(`spex ${args.join(" ")}: ${stdout}${stderr}`)
    return JSON.parse(stdout)
  }
  const sh = async (script, cwd = playground.repo) => {
    const { exitCode, stdout, stderr } = await playground.exec(["sh", "-ec", script], { cwd })
    if (exitCode !== 0) throw new Error(`${script}: ${stderr}`)
    return stdout.trim()
  }
  await json("init", "--harness", harness)
  const projects = `${playground.env.SPEX_HOME}/projects`
  const stateDir = `${projects}/${readdirSync(projects)[0]}`
  return {
    ...playground,
    entry,
    json,
    sh,
    stateDir,
    socket: `${stateDir}/server/socket`,
    processes: () => processesIn(playground.root)
  }
}

export const supervisorsIn = (world) =>
  world.processes().filter(({ command }) => command.includes("internal supervise"))
