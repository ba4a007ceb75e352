// Child processes and shutdown. Each child leads its own process group, so SIGKILL on z-code orphans it.
import { spawn } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"

const SIGNAL_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 }
const CLEANUP_MS = 2000

const running = new Set()
const cleanups = new Set()
let exiting = false

function signalGroup(child, signal) {
  try {
    process.kill(-child.pid, signal)
  } catch {
    // Already gone, or never started.
  }
}

/** Never settles once shutdown has begun, so that no later hook, model call or result line follows a signal. */
export const unlessExiting = () => (exiting ? new Promise(() => {}) : undefined)

/** Runs `cleanup` at shutdown, unless the returned function is called first. */
export function atExit(cleanup) {
  cleanups.add(cleanup)
  return () => cleanups.delete(cleanup)
}

export async function withTempDir(prefix, use) {
  const dir = mkdtempSync(join(tmpdir(), prefix))
  const remove = () => rmSync(dir, { recursive: true, force: true })
  const forget = atExit(remove)
  try {
    return await use(dir)
  } finally {
    forget()
    remove()
  }
}

export async function runProcess(file, args, { cwd, env, input = "", timeoutMs, maxBytes }) {
  await unlessExiting()
  const child = spawn(file, args, { cwd, env: { ...process.env, ...env }, detached: true })
  running.add(child)
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => {
    const chunks = []
    stream.on("data", (chunk) => chunks.push(chunk))
    return () => Buffer.concat(chunks).toString("utf8", 0, maxBytes)
  })
  child.stdin.on("error", () => {}).end(input)
  let timer
  const end = await new Promise((resolve) => {
    child.on("error", (error) => resolve({ code: null, error: error.message }))
    child.on("close", (code) => resolve({ code }))
    if (timeoutMs === undefined) return
    timer = setTimeout(() => {
      signalGroup(child, "SIGKILL")
      resolve({ code: null, error: `Timed out after ${timeoutMs} ms`, timedOut: true })
    }, timeoutMs)
  })
  clearTimeout(timer)
  running.delete(child)
  await unlessExiting()
  return { ...end, stdout: stdout(), stderr: stderr() }
}

export async function exit(code) {
  if (exiting) return
  exiting = true
  const children = [...running]
  for (const child of children) signalGroup(child, "SIGTERM")
  const deadline = Date.now() + CLEANUP_MS
  while (running.size > 0 && Date.now() < deadline) await sleep(10)
  for (const child of children) signalGroup(child, "SIGKILL")
  for (const cleanup of cleanups) cleanup()
  process.stdout.write("", () => process.exit(code))
}

for (const [signal, code] of Object.entries(SIGNAL_CODES)) {
  process.on(signal, () => {
    console.error(`Error: interrupted by ${signal}`)
    exit(code)
  })
}
// A reader that has gone away must not get in the way of the cleanup.
process.stdout.on("error", () => exit(1))
