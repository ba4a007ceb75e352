import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { codex, done, entry, hold, openProject, testProject } from "../support/project.js"

const examine = async (project, ...flags) => {
  const { exitCode, stdout } = await project.spex(["doctor", "--json", ...flags])
  const { findings, fixed, ok } = JSON.parse(stdout)
  const unwell = findings.filter(({ level }) => level !== "ok")
  expect([exitCode, unwell.filter(({ remedy }) => !remedy)]).toEqual([ok ? 0 : 1, []])
  return { findings, fixed, unwell, checks: [...new Set(unwell.map(({ check }) => check))] }
}

describe("spex doctor", () => {
  let project
  let session
  beforeAll(async () => {
    project = await openProject()
    session = await project.start("A task", [done("the note")], "--wait")
  })
  afterAll(() => project.close())

  it("finds a healthy project healthy, and adopts no session by proving the hook", async () => {
    const { findings, unwell } = await examine(project)
    expect(unwell).toEqual([])
    expect(findings.map(({ check }) => check)).toEqual(
      expect.arrayContaining(["node", "git", "codex", "codex login", "codex trust", "codex hook", "codex sandbox"])
    )
    expect(await project.json(["session", "ls"])).toHaveLength(1)
  })

  it("finds that a sandboxed worker couldn't commit, with no call to a model, and leaves no trial behind", async () => {
    const [config, requests] = [`${project.env.CODEX_HOME}/config.toml`, project.model.requests.length]
    const usual = readFileSync(config, "utf8")
    writeFileSync(config, `sandbox_mode = "read-only"\n${usual}`)
    const { unwell } = await examine(project)
    writeFileSync(config, usual)
    expect(unwell).toMatchObject([{ check: "codex sandbox", detail: expect.stringContaining("can't commit") }])
    expect(project.model.requests.length).toBe(requests)
    expect(await project.sh(`git branch --list '*doctor*'; ls .git/spex | grep doctor || true`)).toBe("")
  })

  it("mends lost hooks, a dead server, a stale ticket and a cut resume with --fix, and only with it", async () => {
    const record = project.recordFile(session)
    writeFileSync(
      record,
      readFileSync(record, "utf8").replace('"pending":null', '"pending":{"holder":"gone","fence":""}')
    )
    project.write(`${project.stateDir()}/locks/ticket.${session.id}/1~1~earlier-boot~1~1~1`, "")
    await project.killServer()
    await project.sh(`rm .codex/hooks.json "$SPEX_HOME/bin/hook"`)

    const expected = ["project files", "hook scripts", "codex trust", "codex hook", "server", "tickets"]
    expect((await examine(project)).checks).toEqual(expected)
    expect((await project.fails(["doctor"])).tag).toBe("ChecksFailed")
    const { fixed, unwell } = await examine(project, "--fix")
    expect([[...new Set(fixed.map(({ check }) => check))], unwell]).toEqual([expected, []])
    expect((await project.send(session, "Go on", [done("went on")], "--wait")).note).toBe("went on")
  })

  it("names a corrupt record and an orphaned worktree, and --fix touches neither", async () => {
    const [record, orphan] = [`${project.stateDir()}/sessions/bad.json`, `${project.stateDir()}/worktrees/abcdef`]
    project.write(record, "{")
    project.write(`${orphan}/work.txt`, "precious")
    const { unwell } = await examine(project, "--fix")
    expect(unwell.map(({ detail }) => detail)).toEqual([
      expect.stringContaining(record),
      expect.stringContaining(orphan)
    ])
    expect([readFileSync(record, "utf8"), readFileSync(`${orphan}/work.txt`, "utf8")]).toEqual(["{", "precious"])
    for (const path of [record, orphan]) rmSync(path, { recursive: true })
  })

  it("does not leave a turn silently ungoverned when spex moves under it", async () => {
    const copy = `${project.root}/old copy`
    cpSync(dirname(entry), copy, { recursive: true })
    const gate = hold({ say: "Finished." })
    project.model.on("From the old copy", [gate.step])
    const { stdout } = await project.exec([
      process.execPath,
      `${copy}/spex.cjs`,
      "session",
      "new",
      "From the old copy",
      "--json"
    ])
    await gate.reached
    rmSync(copy, { recursive: true })
    gate.release()

    expect(await project.wait(JSON.parse(stdout))).toMatchObject({
      status: "asking",
      note: expect.stringContaining("spex doctor")
    })
    const { unwell } = await examine(project)
    expect(unwell.map(({ detail }) => detail).join()).toContain("has moved")
    expect((await project.send(JSON.parse(stdout), "Governed again", [done("again")], "--wait")).note).toBe("again")
    expect((await examine(project, "--fix")).unwell).toEqual([])
  })
})

it("offers a restart after a Codex upgrade, which waits for running turns and keeps every session", async () => {
  const project = await testProject()
  const wrapper = `${project.root}/agent`
  project.write(
    wrapper,
    `#!/bin/sh\n[ "$1" = --version ] && cat ${project.root}/version 2>/dev/null && exit\nexec ${codex} "$@"\n`
  )
  project.write(
    `${project.repo}/spex.local.json`,
    JSON.stringify({ launchers: { "codex-headless": { command: wrapper } } })
  )
  await project.sh(`chmod +x ${wrapper}`)
  const gate = hold(done("the note"))
  const session = await project.start("A task", [gate.step])
  const { pid } = await project.json(["server", "status"])
  project.write(`${project.root}/version`, "codex-cli 99.0.0\n")

  expect((await examine(project, "--fix")).unwell).toMatchObject([
    { check: "server", detail: expect.stringContaining("99.0.0 is installed") }
  ])
  expect((await project.fails(["server", "restart"])).tag).toBe("TurnsRunning")
  expect((await project.json(["server", "status"])).pid).toBe(pid)
  gate.release()
  await project.wait(session)

  await examine(project, "--fix")
  expect((await project.json(["server", "status"])).pid).not.toBe(pid)
  expect(await project.show(session)).toMatchObject({ note: "the note", server: "up" })
  expect((await project.send(session, "Go on", [done("went on")], "--wait")).nativeId).toBe(session.nativeId)
})
