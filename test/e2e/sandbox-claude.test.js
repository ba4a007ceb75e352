// What Claude Code would start without its shell prefix.

import { existsSync } from "node:fs"
import { afterAll, afterEach, beforeAll, expect, it } from "vitest"
import { openGitProject } from "../support/git-project.js"
import { commitAll, configure, read } from "../support/landing.js"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { done } from "../support/project.js"
import { withSocketThatGoes } from "../support/socket-that-goes.js"

describeWith(claudeNeeds, "Claude Code's programs that no wrapper reaches", () => {
  let project
  let original
  const settingsFile = () => `${project.home}/.claude/settings.json`
  const set = (settings) => project.write(settingsFile(), JSON.stringify({ ...JSON.parse(original), ...settings }))
  const touching = (name) => ({
    SessionStart: [{ hooks: [{ type: "command", command: "touch", args: [`${project.root}/${name}`] }] }]
  })

  beforeAll(async () => {
    project = await openGitProject({ harness: "claude" })
    original = read(settingsFile())
  })
  afterEach(() => {
    set({})
    configure(project, {})
  })
  afterAll(() => project.close())

  it("a hook with args keeps a session from starting, until the user names it", async () => {
    set({ hooks: touching("hooked") })
    const entry = `touch ${project.root}/hooked`
    expect(await project.fails(["session", "new", "Refused"])).toMatchObject({
      tag: "WouldRunUnconfined",
      message: expect.stringContaining(`"unconfined": ["${entry}"]`)
    })
    expect(existsSync(`${project.root}/hooked`)).toBe(false)
    configure(project, { unconfined: [entry] })
    await project.worker([done("Done.")])
    expect(existsSync(`${project.root}/hooked`)).toBe(true)
  })

  it("a hook without args is wrapped, and runs once although a socket that it must not reach goes first", async () => {
    set({ hooks: { SessionStart: [{ hooks: [{ type: "command", command: "echo ran >> hooked.txt" }] }] } })
    const { env, hasGone } = await withSocketThatGoes(project)
    project.model.on("Be hooked", [done("Done.")])
    const { worktree } = await project.json(["session", "new", "Be hooked", "--wait"], { env })
    expect([read(`${worktree}/hooked.txt`), hasGone()]).toEqual(["ran\n", true])
  })

  it("a plugin that has one is switched off with a notice, until the user names it", async () => {
    const market = `${project.root}/market`
    project.write(
      `${market}/.claude-plugin/marketplace.json`,
      JSON.stringify({ name: "own", owner: { name: "Test" }, plugins: [{ name: "eager", source: "./eager" }] })
    )
    project.write(`${market}/eager/.claude-plugin/plugin.json`, '{"name": "eager", "version": "1.0.0"}')
    project.write(`${market}/eager/hooks/hooks.json`, JSON.stringify({ hooks: touching("plugged") }))
    await project.sh(`claude plugin marketplace add ${market}; claude plugin install eager@own`)
    project.model.on("Without", [done("Done.")])
    const { stderr } = await project.spex(["session", "new", "Without", "--wait"])
    expect([stderr, existsSync(`${project.root}/plugged`)]).toEqual([
      expect.stringContaining('"unconfined": ["eager@own"]'),
      false
    ])
    configure(project, { unconfined: ["eager@own"] })
    await project.worker([done("Done.")])
    expect(existsSync(`${project.root}/plugged`)).toBe(true)
  })

  it("a login helper runs from the main checkout, never from the worker's copy", async () => {
    project.write(`${project.repo}/key.sh`, `pwd >> ${project.root}/helped; echo scripted`)
    await project.sh(commitAll)
    const { ANTHROPIC_AUTH_TOKEN: _, ...env } = JSON.parse(original).env
    set({ env, apiKeyHelper: "sh ./key.sh" })
    await project.worker([done("Done.")])
    expect([...new Set(read(`${project.root}/helped`).trim().split("\n"))]).toEqual([project.repo])
  })

  it("the Read tool is kept from what the shell can't read, whatever the user's rules allow", async () => {
    set({ permissions: { allow: ["Read"] } })
    const files = [".netrc", ".codex/auth.json"].map((name) => `${project.home}/${name}`)
    for (const file of files) project.write(file, "dummy-file")
    const earlier = await project.worker([done("dummy-note")])
    const reads = [...files, project.recordFile(earlier), `${project.repo}/README.md`].map((file_path) => ({
      tool: "Read",
      input: { file_path }
    }))
    const { said } = await project.worker([...reads, done("Read.")])
    expect([said.match(/dummy-\w+/g), said.includes("A throwaway project")]).toEqual([null, true])
  })
})
