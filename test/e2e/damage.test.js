import * as fs from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { commitAll, configure, read } from "../support/landing.js"
import { commit, done, hold, openProject, sandboxed, testProject } from "../support/project.js"
import { forever, openZcodeProject } from "../support/zcode/project.js"

const spoilers = {
  truncated: (text) => text.slice(0, 60),
  empty: () => "",
  garbled: (text) => text.replace('"kind":"', '"kind":"?'),
  "of an unknown harness": (text) => text.replace(/"harness":"[^"]+"/, '"harness":"gone"')
}

const runFile = (project, { id }, name) => `${project.stateDir()}/runs/${id}/${name}`

const spoil = (project, session, how) => {
  const spoiled = spoilers[how](read(project.recordFile(session)))
  fs.writeFileSync(project.recordFile(session), spoiled)
  return spoiled
}

/** Release 0.1.0 stored no spare identity. */
const spoilOld = (project, session, how = "empty") => {
  fs.rmSync(runFile(project, session, "identity.json"))
  return spoil(project, session, how)
}

const kept = (project, { id }) => {
  const folder = `${project.stateDir()}/damaged/${id}`
  return fs.readdirSync(folder).map((name) => read(`${folder}/${name}`))
}

const problems = async (project, ...flags) =>
  JSON.parse((await project.spex(["doctor", "--json", ...flags])).stdout).findings.filter(
    ({ level, check }) => level === "problem" && check !== "codex sandbox"
  )

const work = [commit("done.txt"), { run: "echo draft > draft.txt" }, done("Half done.")]

describe("one damaged session", () => {
  let project
  let sound
  let count = 0
  const start = (words, script = [done("Idle.")]) => project.start(`Job ${++count}: ${words}`, script, "--wait")
  beforeAll(async () => {
    project = await openProject({ sandbox: false })
    configure(project, { launchers: { sandboxed } })
    for (const node of ["held", "free"]) project.write(`${project.repo}/.spec/${node}/spec.md`, "Words.\n")
    await project.sh(commitAll)
    sound = await start("stay sound")
  })
  afterAll(() => project.close())

  it.each(Object.keys(spoilers))("with a record that is %s holds up nobody, and --fix mends it", async (how) => {
    const victim = await start("on [[held]]", [commit("a.txt"), done("Ready.", "merge")])
    const spoiled = spoil(project, victim, how)

    const other = await start("on [[free]]")
    await project.json(["session", "close", other.id])
    expect((await project.fails(["session", "new", "Take [[held]]"])).tag).toMatch(/RecordCorrupt|NodeClaimed/)
    expect((await project.fails(["session", "resume", "held"])).tag).toBe("RecordCorrupt")
    expect((await project.fails(["session", "close", victim.id])).tag).toMatch(/RecordCorrupt|UnlandedWork/)
    const listed = await project.spex(["session", "ls", "--json"])
    expect([JSON.parse(listed.stdout), listed.stderr]).toMatchObject([
      [{ id: sound.id }],
      expect.stringContaining(victim.id)
    ])
    await project.json(["server", "stop"])
    expect(await project.json(["session", "resume", "--all"])).toMatchObject([{ id: sound.id, server: "up" }])
    await project.json(["server", "restart"])
    expect((await project.json(["session", "log", victim.id])).at(-1).note).toBe("Ready.")

    expect(await problems(project)).toMatchObject([{ detail: expect.stringContaining(victim.id), repair: "mend" }])
    expect([await problems(project, "--fix"), kept(project, victim)]).toEqual([[], [spoiled]])
    const { id, title, branch, nativeId, launcher, node, status, proposal, note } = victim
    expect(await project.show(victim)).toMatchObject({
      id,
      title,
      branch,
      nativeId,
      launcher,
      node,
      status,
      proposal,
      note
    })
    expect((await project.send(victim, `Go on ${how}`, [done("Went on.")], "--wait")).note).toBe("Went on.")
    await project.json(["session", "close", victim.id, "--force"])
  })

  it("gets the outcome of a turn that ended while its record was damaged", async () => {
    const gate = hold(done("Finished meanwhile."))
    const victim = await project.start("Damaged in a turn", [gate.step])
    await gate.reached
    spoil(project, victim, "truncated")
    gate.release()
    await expect.poll(() => project.threadState(victim), { timeout: 30_000 }).toBe("idle")
    expect(await problems(project, "--fix")).toEqual([])
    expect(await project.wait(victim)).toMatchObject({ status: "awaiting", note: "Finished meanwhile." })
    await project.json(["session", "close", victim.id])
  })

  it("still shows the approval that it was waiting for, once mended", async () => {
    const victim = await project.start(
      "Ask first",
      [{ run: "true", escalate: "Please" }, done("Allowed.")],
      "--launcher",
      "sandboxed",
      "--wait"
    )
    spoil(project, victim, "empty")
    await problems(project, "--fix")
    expect((await project.show(victim)).approval).not.toBe(null)
    await project.json(["session", "approve", victim.id])
    expect((await project.wait(victim)).note).toBe("Allowed.")
    await project.json(["session", "close", victim.id])
  })

  it.each([
    ["truncated", spoil],
    ["empty", spoilOld],
    ["of an unknown harness", spoilOld]
  ])("is cleared by close --force when %s, with its work saved (%#)", async (how, spoiler) => {
    const victim = await start("on [[held]]", work)
    const spoiled = spoiler(project, victim, how)
    await project.json(["session", "close", (await start("on [[free]]")).id])
    expect((await project.fails(["session", "new", "Take [[held]]"])).tag).toMatch(/RecordCorrupt|NodeClaimed/)
    if (spoiler === spoilOld) {
      expect(await problems(project, "--fix")).toMatchObject([{ remedy: expect.stringContaining("--force") }])
    }

    const { rescued } = await project.json(["session", "close", victim.id.slice(0, 6), "--force"])
    expect(await project.sh(`git show ${rescued[0].ref}:done.txt ${rescued[0].ref}:draft.txt`)).toBe("done.txt\ndraft")
    expect([fs.existsSync(victim.worktree), await project.sh(`git branch --list ${victim.branch}`)]).toEqual([
      false,
      ""
    ])
    expect([await project.threadState(victim), kept(project, victim)]).toEqual(["notLoaded", [spoiled]])
    expect(await problems(project)).toEqual([])
  })

  it("has its branch found and saved when its worktree is gone too", async () => {
    project.write(`${project.repo}/spex.local.json`, '{"branchPrefix": "bots/ai"}')
    const victim = await start("lose the tree", work)
    fs.rmSync(`${project.repo}/spex.local.json`)
    spoilOld(project, victim)
    fs.rmSync(victim.worktree, { recursive: true })
    const { rescued } = await project.json(["session", "close", victim.id, "--force"])
    expect(await project.sh(`git show ${rescued[0].ref}:done.txt; git branch --list 'bots/*'`)).toBe("done.txt")
  })

  it("with a cut timeline shows the rest, takes messages, and is mended by --fix", async () => {
    const victim = await start("lose the log")
    const file = runFile(project, victim, "timeline.jsonl")
    fs.truncateSync(file, fs.statSync(file).size - 10)
    const { stdout, stderr, exitCode } = await project.spex(["session", "log", victim.id])
    expect([exitCode, stdout, stderr]).toEqual([
      0,
      expect.stringContaining("lose the log"),
      expect.stringContaining(file)
    ])
    await project.send(victim, "After the cut", [done("Heard.")], "--wait")

    expect(await problems(project)).toMatchObject([{ detail: expect.stringContaining(file), repair: "mend" }])
    const damaged = read(file)
    expect([await problems(project, "--fix"), kept(project, victim)]).toEqual([[], [damaged]])
    const log = await project.spex(["session", "log", victim.id])
    expect([log.stdout, log.stderr]).toEqual([expect.stringMatching(/lose the log.*After the cut.*Heard.*lost/s), ""])
  })
})

it("uninstalls past a damaged session, but not past its unlanded work", async () => {
  const project = await testProject()
  const idle = await project.start("Idle", [done("Idle.")], "--wait")
  const busy = await project.start("Busy", work, "--wait")
  for (const session of [idle, busy]) spoilOld(project, session)

  const { tag, message } = await project.fails(["uninstall"])
  expect([tag, message.includes(idle.id.slice(0, 6))]).toEqual(["SessionsRemain", false])
  expect(message).toContain(`${busy.id.slice(0, 6)} has 1 unlanded commit and 1 uncommitted file`)
  const { rescued } = await project.json(["session", "close", busy.id, "--force"])
  expect((await project.json(["uninstall"])).closed).toEqual([idle.id])
  expect(await project.sh(`git show ${rescued[0].ref}:draft.txt; git branch --list 'spex/*'`)).toBe("draft")
})

it("ends the worker of a damaged session whose harness nothing names", async ({ onTestFinished }) => {
  const project = await openZcodeProject()
  onTestFinished(project.close)
  const victim = await project.launch("Never finish", [forever])
  await expect.poll(() => project.told("Never finish"), { timeout: 30_000 }).not.toBe("")
  spoilOld(project, victim)
  await project.json(["session", "close", victim.id, "--force"])
  const left = project.processes().filter(({ command }) => !command.includes("internal supervise"))
  expect([left, fs.existsSync(victim.worktree)]).toEqual([[], false])
})
