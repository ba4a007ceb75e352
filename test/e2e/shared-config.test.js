import { existsSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { read } from "../support/landing.js"
import { openProject } from "../support/project.js"

describe("a committed spex.json, on real Codex", () => {
  let project
  let original
  let count = 0
  const codexConfig = () => `${project.env.CODEX_HOME}/config.toml`
  const configure = (own, settings) => {
    project.write(codexConfig(), `${own}\n${original}`)
    project.write(`${project.repo}/spex.json`, JSON.stringify({ launchers: { "codex-headless": settings } }))
  }
  const start = (step) => project.start(`Job ${++count}.`, [step, { say: "Tried." }, { say: "Tried." }], "--wait")
  beforeAll(async () => {
    project = await openProject()
    original = read(codexConfig())
  })
  afterAll(() => project.close())

  it("can't switch the sandbox off", async () => {
    configure("", { sandbox: "danger-full-access" })
    expect(await project.fails(["session", "new", "task"])).toMatchObject({
      tag: "ConfigInvalid",
      message: expect.stringMatching(/spex\.json:1: .*move it to spex\.local\.json/)
    })
    expect(await project.json(["session", "ls"])).toEqual([])
  })

  it.each([
    ["", true],
    ['sandbox_mode = "read-only"', false],
    ['default_permissions = ":read-only"', false],
    ['sandbox_mode = "danger-full-access"', true],
    ['default_permissions = ":danger-full-access"', true]
  ])("with workspace-write gives the tighter of that and the user's own %j", async (own, writes) => {
    configure(own, { sandbox: "workspace-write" })
    const { worktree } = await start({ run: `touch inside; touch ${project.home}/outside` })
    expect([`${worktree}/inside`, `${project.home}/outside`].map(existsSync)).toEqual([writes, false])
  })

  const granular = "{ granular = { sandbox_approval = false, rules = false, mcp_elicitations = false } }"
  it.each([
    ['approval_policy = "never"', true],
    [`approval_policy = ${granular}`, false]
  ])("with on-request replaces the user's own %j only if that is never", async (own, asks) => {
    configure(own, { approval: "on-request" })
    const session = await start({ run: "true", escalate: "Please" })
    expect(session.approval !== null).toBe(asks)
  })
})
