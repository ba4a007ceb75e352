import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest"
import { codex, done, hold } from "../support/project.js"
import { declares, openZcodeProject } from "../support/zcode/project.js"
import { isStandIn } from "../support/zcode/sandbox.js"

let project
beforeAll(async () => {
  project = await openZcodeProject({ harness: "codex,zcode" })
  project.write(join(project.repo, "packages/app/index.js"), "")
  await project.sh("git add -A && git commit -qm 'Set spex up'")
})
afterEach(async () => {
  await project.quiet()
  expect(await project.sh("git status --porcelain")).toBe("")
  const log = join(project.env.SPEX_HOME, "hook-failures.log")
  expect(existsSync(log) ? readFileSync(log, "utf8") : "").toBe("")
})
afterAll(() => project.close())

const listed = (...flags) => project.json(["session", "ls", ...flags])
const titled = async (title) => {
  const found = (await listed()).filter((session) => session.title === title)
  expect(found).toHaveLength(1)
  return found[0]
}
const codexExec = (prompt, script, { cwd = project.repo, args = ["--sandbox", "workspace-write"] } = {}) => {
  project.model.on(prompt, script)
  return project.exec([codex, "exec", ...args, prompt], { cwd })
}

describe("an agent that a person starts", () => {
  it.for([".", "packages/app"])("is adopted and gated as a sandboxed codex exec in %s", async (folder) => {
    const outside = { run: `touch ${project.env.SPEX_HOME}/escaped` }
    const script = [outside, { say: "Finished." }, done(`looked at ${folder}`)]
    expect((await codexExec(`Look at ${folder}!`, script, { cwd: join(project.repo, folder) })).exitCode).toBe(0)
    expect(existsSync(join(project.env.SPEX_HOME, "escaped"))).toBe(false)
    expect(project.heard(`Look at ${folder}!`).join("\n")).toContain("You have not said how this turn ended")
    expect(await titled(`Look at ${folder}!`)).toMatchObject({
      origin: "self-started",
      harness: "codex",
      status: "awaiting",
      note: `looked at ${folder}`,
      liveness: "offline",
      worktree: project.repo
    })
  })

  it("asks with its last message when its sandbox is read-only", async () => {
    const script = [done("can't write"), { say: "First." }, { say: "It is fine." }]
    await codexExec("Only read", script, { args: ["--sandbox", "read-only"] })
    expect(await titled("Only read")).toMatchObject({ status: "asking", note: "It is fine." })
  })

  it("has its Codex sub-agents listed in z-code's shape, and not adopted", async () => {
    const child = hold({ say: "Found." })
    project.model.on("child: look", [child.step])
    const afterChild = () => child.reached.then(() => done("delegated"))
    await codexExec("Delegate", [{ spawn: "child: look" }, afterChild])
    child.release()
    const session = await titled("Delegate")
    const rows = [{ kind: "subagent", status: "cancelled", childSessionId: expect.any(String) }]
    expect(await project.json(["session", "children", session.id])).toMatchObject({ tier: "rich", rows })
    expect((await listed("--all")).at(-1)).toEqual(session)
  })

  it("keeps its record when it is resumed in a new process", async () => {
    await codexExec("Part one", [done("one")])
    const gate = hold(done("two"))
    const args = ["--sandbox", "workspace-write", "resume", (await titled("Part one")).nativeId]
    const resumed = codexExec("Part two", [gate.step], { args })
    await gate.reached
    expect(await titled("Part one")).toMatchObject({ status: "active", liveness: "online" })
    gate.release()
    await resumed
    expect(await titled("Part one")).toMatchObject({ status: "awaiting", note: "two" })
  })

  it("is told apart from others in the same checkout", async () => {
    const names = ["codex A", "codex B", "zcode A", "zcode B"]
    const gates = names.map(() => hold({ say: "Finished." }))
    const runs = names.map((name, n) =>
      name.startsWith("codex")
        ? codexExec(name, [done(`by ${name}`), gates[n].step])
        : project.selfStart(name, [{ run: "cd packages/app" }, declares(`by ${name}`), gates[n].step])
    )
    await Promise.all(gates.map(({ reached }) => reached))
    for (const name of names) expect(await titled(name)).toMatchObject({ status: "active", liveness: "online" })
    for (const gate of gates) gate.release()
    await Promise.all(runs)
    for (const name of names) {
      expect(await titled(name)).toMatchObject({ harness: name.slice(0, 5), status: "awaiting", note: `by ${name}` })
    }
  })

  it("never reads active once its process has gone, and close removes only the record", async () => {
    await project.selfStart("Crash", [{ fail: true }])
    const session = await titled("Crash")
    expect(session).toMatchObject({ status: "asking", liveness: "offline" })
    expect((await project.fails(["session", "stop", session.id])).tag).toBe("NoControlChannel")
    await project.json(["session", "close", session.id])
    expect((await project.json(["session", "children", (await titled("zcode A")).id])).tier).toBe("rich")
    expect((await listed("--all")).map(({ title }) => title)).not.toContain("Crash")
  })

  it.runIf(isStandIn)("feels one hook when z-code runs both the settings file and the plugin", async () => {
    const gate = hold({ say: "Finished." })
    const script = [...Array(3).fill({ run: "false" }), gate.step, declares("once")]
    const run = project.selfStart("Fire twice", script, { env: { ZCODE_STAND_IN_READS_SETTINGS: "1" } })
    await gate.reached
    const session = await titled("Fire twice")
    expect(session.stuck.failures).toBe(3)
    gate.release()
    await run
    for (const words of [/This session is governed by spex/g, /You have not said how this turn ended/g]) {
      expect(project.told("Fire twice").match(words)).toHaveLength(1)
    }
    const log = await project.json(["session", "log", session.id])
    expect(log.map((event) => event.text ?? event.note)).toEqual(["Fire twice", "once"])
  })

  it.runIf(isStandIn)("is governed by the settings file alone in a build that reads it", async () => {
    const env = { ZCODE_STAND_IN_READS_SETTINGS: "1", HOME: `${project.root}/no-plugin` }
    await project.selfStart("No plugin", [declares("through settings")], { env })
    expect((await titled("No plugin")).note).toBe("through settings")
  })

  it("leaves only the latest few in the listing once they have ended", async () => {
    for (let n = 0; n < 6; n++) await project.selfStart(`Errand ${n}`, [declares("done")])
    expect((await listed()).map(({ title }) => title)).toEqual([1, 2, 3, 4, 5].map((n) => `Errand ${n}`))
    const first = (await listed("--all")).find(({ title }) => title === "Errand 0")
    expect((await project.show(first)).note).toBe("done")
  })
})
