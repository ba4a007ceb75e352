/** The commands of the evening and the morning, each on a backlog of `size` tasks. */
import { spawn } from "node:child_process"
import { readdirSync, rmSync } from "node:fs"
import { createInterface } from "node:readline"
import { setTimeout as pause } from "node:timers/promises"
import { interleave } from "./measure.js"
import { inProject, never } from "./supervisor.js"

/** From the server's start until it has answered its first call. */
const listOverMcp = async ({ entry, repo, env }) => {
  const began = performance.now()
  const server = spawn(process.execPath, [entry, "mcp"], { cwd: repo, env, stdio: ["pipe", "pipe", "inherit"] })
  const say = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  const clientInfo = { name: "bench", version: "0" }
  say({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } })
  say({ method: "notifications/initialized" })
  say({ id: 2, method: "tools/call", params: { name: "list", arguments: {} } })
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line)
    if (id !== 2) continue
    server.stdin.end()
    if (result && !result.isError) return performance.now() - began
  }
  throw new Error("spex mcp gave no list")
}

/** The one slot is taken, so each task only joins the queue. Every tenth waits for the one before it. */
export const timeEvening = (entry, rounds, size) =>
  inProject(entry, { maxActive: 1 }, async (world, timed) => {
    world.model.on("The long task", [never])
    const { id } = await world.json("session", "new", "The long task")
    const item = (_, n) =>
      `- [ ] Mend part ${n}\n  It fails on input ${n}.${n % 10 === 9 ? `\n  After: Mend part ${n - 1}` : ""}\n`
    world.write(`${world.root}/backlog.md`, Array.from({ length: size }, item).join(""))
    const records = () => readdirSync(`${world.stateDir}/sessions`).filter((name) => !name.includes(id))
    // The supervisor reads the queue after each write, which would slow whatever is timed next.
    const settled = (...args) => timed.spex("session", ...args).then((ms) => pause(size, ms))

    const imported = await interleave(rounds, {
      N: timed.node,
      import: async () => {
        // The supervisor may write a record back, when it sees that the task before it has gone.
        for (; records().length > 0; await pause(1000))
          for (const name of records()) rmSync(`${world.stateDir}/sessions/${name}`, { force: true })
        rmSync(`${world.stateDir}/queue/imported.json`, { force: true })
        const ms = await settled("import", `${world.root}/backlog.md`)
        if (records().length !== size) throw new Error(`${records().length} tasks were queued`)
        return ms
      }
    })
    const last = records().at(-1).slice(0, 36)
    const withdraw = async () => {
      await settled("send", id, "For later", "--queue")
      return settled("withdraw", id)
    }
    const edit = () => settled("edit", last, "--first")
    return { ...imported, ...(await interleave(rounds, { edit, withdraw, "mcp list": () => listOverMcp(world) })) }
  })

const codexLauncher = { harness: "codex-headless" }

/** Each session has landed one commit. All but one are copies of a real one's record and timeline. */
export const timeMorning = (entry, rounds, size) =>
  inProject(entry, { check: "true", launchers: { one: codexLauncher, other: codexLauncher } }, async (world, timed) => {
    let tasks = 0
    const land = () => {
      const work = { run: `echo work > file-${++tasks} && git add . && git commit -qm Work` }
      world.model.on(`Task ${tasks}.`, [work, { spex: "session done --propose merge --note Done." }])
      return world.json("session", "new", `Task ${tasks}.`, "--finish", "land", "--wait")
    }
    const first = await land()
    await pause(2000)
    const remove = timed.addRecords(first, size - 1)
    const { landed } = await world.json("session", "report")
    if (landed.length !== size) throw new Error(`the report has ${landed.length} landings`)
    const ms = await interleave(rounds, {
      N: timed.node,
      report: () => timed.spex("session", "report"),
      review: () => timed.spex("session", "review", first.id, "--diff"),
      revert: async () => {
        const ms = await timed.spex("session", "revert", first.id)
        await world.sh("git reset -q --hard HEAD^")
        return ms
      }
    })
    // A copy has no worktree, so the commands that need one are timed with one real session for each fifty tasks.
    remove()
    for (let real = 1; real < size / 50; real++) await land()
    const closing = await timed.spex("session", "close", "--landed")
    const idle = await world.json("session", "new", "Be handed over", "--wait")
    const handOver = async () => {
      const ms = await timed.spex("session", "retry", idle.id, "--launcher", ++tasks % 2 ? "one" : "other")
      return timed.settle(idle.id).then(() => ms)
    }
    return {
      ...ms,
      "close --landed, of a fiftieth": closing,
      ...(await interleave(rounds, { "retry --launcher": handOver }))
    }
  })
