/** The commands of the evening and the morning, each on a backlog of `size` tasks. */
import { readdirSync, rmSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { interleave } from "./measure.js"
import { inProject, never } from "./supervisor.js"

/** The one slot is taken, so each task only joins the queue. Every tenth waits for the one before it. */
export const timeEvening = (entry, rounds, size) =>
  inProject(entry, { maxActive: 1 }, async (world, timed) => {
    world.model.on("The long task", [never])
    const { id } = await world.json("session", "new", "The long task")
    const item = (_, n) =>
      `- [ ] Mend part ${n}\n  It fails on input ${n}.${n % 10 === 9 ? `\n  After: Mend part ${n - 1}` : ""}\n`
    world.write(`${world.root}/backlog.md`, Array.from({ length: size }, item).join(""))
    const records = () => readdirSync(`${world.stateDir}/sessions`).filter((name) => !name.startsWith(id))
    // The supervisor reads the queue after each write, which would slow whatever is timed next.
    const settled = (...args) => timed.spex("session", ...args).then((ms) => pause(size, ms))

    const imported = await interleave(rounds, {
      N: timed.node,
      import: async () => {
        for (const name of records()) rmSync(`${world.stateDir}/sessions/${name}`)
        rmSync(`${world.stateDir}/queue/imported.json`, { force: true })
        await pause(500)
        const ms = await settled("import", `${world.root}/backlog.md`)
        if (records().length !== size) throw new Error(`${records().length} tasks were queued`)
        return ms
      }
    })
    const last = records().at(-1).slice(0, 36)
    return { ...imported, ...(await interleave(rounds, { edit: () => settled("edit", last, "--first") })) }
  })

/** Each session has landed one commit. All but one are copies of a real one's record and timeline. */
export const timeMorning = (entry, rounds, size) =>
  inProject(entry, { check: "true" }, async (world, timed) => {
    let tasks = 0
    const land = () => {
      const work = { run: `echo work > file-${++tasks} && git add . && git commit -qm Work` }
      world.model.on(`Task ${tasks}.`, [work, { spex: "session done --propose merge --note Done." }])
      return world.json("session", "new", `Task ${tasks}.`, "--finish", "land", "--wait")
    }
    const first = await land()
    await pause(2000)
    timed.addRecords(first, size - 1)
    const { landed } = await world.json("session", "report")
    if (landed.length !== size) throw new Error(`the report has ${landed.length} landings`)
    return interleave(rounds, {
      N: timed.node,
      report: () => timed.spex("session", "report"),
      review: () => timed.spex("session", "review", first.id, "--diff"),
      revert: async () => {
        const ms = await timed.spex("session", "revert", first.id)
        await world.sh("git reset -q --hard HEAD^")
        return ms
      }
    })
  })
