/** The queue's delays and the supervisor's own cost. Each has a project to itself, with a `maxActive` of its own. */
import { execFileSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { openWorld, supervisorsIn } from "../lib/world.js"
import { interleave, timeRun, until } from "./measure.js"
import { declare, subjectsOf } from "./subjects.js"

export const inProject = async (entry, config, measure) => {
  const world = await openWorld(entry)
  try {
    world.write(`${world.repo}/spex.json`, JSON.stringify(config))
    await world.sh("git add -A && git commit -qm 'Add spex'")
    return await measure(world, subjectsOf(world))
  } finally {
    await world.close()
  }
}

export const never = () => new Promise(() => {})

const queue = async ({ json }, prompt) => {
  const session = await json("session", "new", prompt)
  if (session.status !== "queued") throw new Error(`"${prompt}" was not queued`)
  return session
}

/** From the record that ends one turn being written until the model has the next task. */
export const timeHandover = (entry, rounds) =>
  inProject(entry, { maxActive: 1 }, async (world, timed) => {
    let tasks = 0
    /** Its turn waits at its first request until it is released. */
    const task = () => {
      const one = { prompt: `Task ${++tasks}.` }
      const released = new Promise((release) => (one.release = release))
      one.heard = new Promise((heard) => {
        const step = () => {
          heard(Date.now())
          return released.then(() => declare)
        }
        world.model.on(one.prompt, [step])
      })
      return one
    }
    let running = task()
    running.id = (await world.json("session", "new", running.prompt)).id

    const handover = async () => {
      const [last, next] = [running, task()]
      next.id = (await queue(world, next.prompt)).id
      last.release()
      const heardAt = await next.heard
      const ended = (await world.json("session", "log", last.id)).find(({ status }) => status === "awaiting")
      await world.json("session", "close", last.id)
      running = next
      return heardAt - Date.parse(ended.at)
    }
    return interleave(rounds, { N: timed.node, spex: handover })
  })

/** The whole of a `new` that finds the one slot taken and `waiting` tasks in line. */
export const timeQueuing = (entry, rounds, waiting) =>
  inProject(entry, { maxActive: 1 }, async (world, timed) => {
    world.model.on("The long task", [never])
    await world.json("session", "new", "The long task")
    timed.addRecords(await queue(world, "A waiting task"), waiting - 1)
    const argv = [process.execPath, entry, "session", "new", "One more"]
    // The supervisor reads the queue after each write, which would slow whatever is timed next.
    const spex = () => timeRun(argv, { cwd: world.repo, env: world.env }).then((ms) => pause(500, ms))
    const ms = await interleave(rounds, { N: timed.node, spex })
    const inLine = (await world.json("session", "ls")).filter(({ status }) => status === "queued").length
    if (inLine <= waiting + rounds) throw new Error(`only ${inLine} tasks are queued`)
    return ms
  })

/** CPU time of the process and of its children that have ended, from Linux's /proc. */
const cpuSeconds = (pid) => {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")
  const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0)
  return ticks / Number(execFileSync("getconf", ["CLK_TCK"]))
}

const residentMB = (pid, field = "VmRSS") =>
  (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024) / 1e6

/** The most memory that the supervisor holds while `tasks` tasks, three at a time, commit and land. */
export const weighThroughQueue = (entry, tasks) =>
  inProject(entry, { maxActive: 3, check: "true" }, async (world) => {
    const work = { run: "echo work > $SPEX_SESSION_ID.txt && git add . && git commit -qm Work" }
    world.model.on("Land part", [work, { spex: "session done --propose merge --note Done." }])
    world.write(`${world.root}/tasks.md`, Array.from({ length: tasks }, (_, n) => `- Land part ${n}\n`).join(""))
    await world.json("session", "import", `${world.root}/tasks.md`, "--finish", "land")
    await until("the supervisor has started", () => supervisorsIn(world).length > 0)
    const [{ pid }] = supervisorsIn(world)
    let megabytes = 0
    for (; supervisorsIn(world).some((one) => one.pid === pid); await pause(500)) {
      megabytes = Math.max(megabytes, residentMB(pid, "VmHWM") || 0)
      world.model.requests.length = 0
    }
    const { landed } = await world.json("session", "report")
    if (landed.length !== tasks) throw new Error(`only ${landed.length} tasks landed`)
    return megabytes
  })

/** The supervisor's memory, and its share of one core, while each of `turns` makes a tool call every two seconds. */
export const weighSupervisor = (entry, seconds, turns) =>
  inProject(entry, {}, async (world) => {
    world.model.on(
      "Keep working",
      Array(10_000).fill(() => pause(2000, { run: "echo work" }))
    )
    for (let n = 0; n < turns; n++) await world.json("session", "new", `Keep working, number ${n}`)
    await pause(2000)
    const [{ pid }] = supervisorsIn(world)
    const [cpuBefore, began, requestsBefore] = [cpuSeconds(pid), performance.now(), world.model.requests.length]
    let megabytes = 0
    for (let second = 0; second < seconds; second++) megabytes = Math.max(megabytes, residentMB(await pause(1000, pid)))
    const percent = (100_000 * (cpuSeconds(pid) - cpuBefore)) / (performance.now() - began)
    const calls = world.model.requests.length - requestsBefore
    const active = (await world.json("session", "ls")).filter(({ status }) => status === "active").length
    if (active !== turns) throw new Error(`only ${active} turns were running`)
    return { megabytes, percent, calls }
  })
