// A scratch home and project in which to run z-code, the stand-in or the one that SPEX_TEST_ZCODE names.
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { readText } from "./files.js"
import { startChatModel } from "./model.js"

const beside = (path) => fileURLToPath(new URL(path, import.meta.url))
const jsonLines = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line))

export const isStandIn = !process.env.SPEX_TEST_ZCODE
export const zcodeBinary = process.env.SPEX_TEST_ZCODE || beside("zcode.js")

function appServerClient({ child, done, lines }, preferences) {
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`)
  const waitFor = async (test) => {
    while (!lines().some(test)) await once(child.stdout, "data")
    return lines().find(test)
  }
  const answered = new Set()
  child.stdout.on("data", () => {
    for (const { id, method } of lines()) {
      if (id === undefined || method === undefined || answered.has(id)) continue
      answered.add(id)
      send({ id, error: { code: preferences, message: "Not supported" } })
    }
  })
  let calls = 0
  const call = (method, params) => {
    const id = ++calls
    send({ id, method, params })
    return waitFor((message) => message.id === id && message.method === undefined)
  }
  return { child, done, lines, send, waitFor, call }
}

export async function createSandbox() {
  const scratch = beside("../../../.scratch")
  mkdirSync(scratch, { recursive: true })
  const root = realpathSync(mkdtempSync(join(scratch, "zcode-")))
  const [home, project, tmp] = ["home", "project", "tmp"].map((name) => join(root, name))
  for (const dir of [home, project, tmp]) mkdirSync(dir)
  const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`
  const env = { PATH, HOME: home, ZCODE_DATA_BASE_DIR: home, TMPDIR: tmp }
  // z-code's lookups climb to the first `.git`, and for `.env` further still.
  execFileSync("git", ["init", "--quiet"], { cwd: project, env })
  writeFileSync(join(root, ".env"), "")
  const model = await startChatModel()
  model.configure(home)

  const runs = []
  function start(args, extraEnv) {
    const child = spawn(zcodeBinary, args, { cwd: project, env: { ...env, ...extraEnv } })
    const output = { stdout: "", stderr: "" }
    for (const name of Object.keys(output)) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text
      })
    }
    child.stdin.on("error", () => {})
    const lines = () => jsonLines(output.stdout)
    const done = once(child, "close").then(([code]) => ({ code, lines, ...output }))
    runs.push({ child, done, lines })
    return runs.at(-1)
  }

  return {
    root,
    home,
    project,
    model,
    start,
    prompt: (text, flags = [], extraEnv = {}) =>
      start(["--output-format", "stream-json", `--prompt=${text}`, ...flags], extraEnv),
    /** `preferences` is the error code with which the client answers the server's own requests. */
    appServer: (preferences = -32601) => appServerClient(start(["app-server", "--stdio"]), preferences),
    write(path, content) {
      mkdirSync(dirname(join(root, path)), { recursive: true })
      writeFileSync(join(root, path), typeof content === "string" ? content : JSON.stringify(content))
    },
    read: (path) => readText(join(root, path)),
    readLines: (path) => jsonLines(readText(join(root, path)) ?? ""),
    async dispose() {
      // SIGTERM, because SIGKILL would orphan the shells.
      for (const { child } of runs) child.kill("SIGTERM")
      await Promise.allSettled(runs.map(({ done }) => done))
      await model.close()
      rmSync(root, { recursive: true, force: true })
    }
  }
}
