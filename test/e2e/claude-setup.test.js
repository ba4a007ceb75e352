import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { claude, done, testProject } from "../support/project.js"

describeWith(claudeNeeds, "a repository that is set up for Claude Code alone", () => {
  it("adds only spex's entries, launches it by default, passes doctor, and is put back to the byte", async () => {
    const project = await testProject({ harness: "claude", init: false })
    const [settings, memory] = [".claude/settings.json", "CLAUDE.md"].map((name) => join(project.repo, name))
    const own = '{\r\n\t"permissions": { "deny": ["Bash(curl:*)"] }\r\n}\r\n'
    project.write(settings, own)
    project.write(memory, "Use tabs.\n")
    await project.sh("git add -A && git commit -qm 'Configure Claude Code'")
    const userSettings = readFileSync(join(project.home, ".claude/settings.json"), "utf8")

    expect((await project.json(["init", "--harness", "claude"])).harnesses).toEqual(["claude"])
    expect((await project.json(["init", "--harness", "claude-headless"])).changed).toEqual([])
    expect(JSON.parse(readFileSync(settings, "utf8")).permissions).toEqual({ deny: ["Bash(curl:*)"] })
    const { findings } = await project.json(["doctor"])
    expect(findings.filter(({ level }) => level !== "ok")).toEqual([])
    expect(findings.map(({ check, detail }) => `${check}: ${detail}`)).toEqual(
      expect.arrayContaining([
        "configuration: the default launcher is claude-headless",
        "claude hook: a gate's block reached the agent through your shell",
        "claude sandbox: a sandboxed command ran, committed and declared"
      ])
    )
    expect([project.model.requests, await project.json(["session", "ls"])]).toEqual([[], []])

    const session = await project.start("By default", [done("launched", "close")], "--wait")
    expect(session).toMatchObject({ harness: "claude-headless", note: "launched" })
    expect(project.heard("By default").join("\n")).toContain("Use tabs.")
    await project.json(["session", "close", session.id])

    await project.json(["uninstall"])
    expect(await project.sh("git status --porcelain --ignored")).toBe("")
    expect(readFileSync(join(project.home, ".claude/settings.json"), "utf8")).toBe(userSettings)
  })

  it("adopts and gates a claude that someone starts, with or without a CLAUDE.md", async () => {
    const project = await testProject({ harness: "claude" })
    const byHand = async (prompt, script) => {
      project.model.on(prompt, script)
      await project.exec(["claude", "-p", prompt, "--allowed-tools=Bash"])
      await expect.poll(project.processes).toEqual([])
      return (await project.json(["session", "ls"])).find(({ title }) => title === prompt)
    }
    const first = await byHand("With no memory file", [{ say: "Finished." }, done("gated")])
    expect(first).toMatchObject({
      origin: "self-started",
      harness: "claude-headless",
      note: "gated",
      liveness: "offline"
    })
    expect((await project.show(first)).usage.totalTokens).toBe(330)
    expect((await project.fails(["session", "send", first.id, "More"])).tag).toBe("NoControlChannel")
    expect(existsSync(join(project.repo, "CLAUDE.md"))).toBe(false)

    project.write(join(project.repo, "CLAUDE.md"), "Use tabs.\n")
    project.model.on("A part of it", [{ run: "sleep 1" }])
    const script = [{ spawn: "A part of it" }, done("delegated")]
    const second = await byHand("With a memory file", script)
    expect(second).toMatchObject({ status: "awaiting", note: "delegated" })
    expect((await project.json(["session", "log", second.id])).filter(({ type }) => type === "message")).toHaveLength(1)

    const failed = await byHand("Meet a limit", [{ fail: { status: 429, type: "rate_limit_error" } }])
    expect(failed).toMatchObject({ status: "error", note: expect.stringContaining("429") })
  })

  it("refuses a launch that would have no sandbox, no login or no hooks, and says what to do", async () => {
    const project = await testProject({ harness: "claude" })
    const launch = (options) => project.fails(["session", "new", "Never run"], options)
    const bin = join(project.root, "bin")
    mkdirSync(bin)
    for (const path of [claude, ...["git", "sh", "bwrap"].map(findOnPath)])
      symlinkSync(path, join(bin, path.split("/").at(-1)))
    expect(await launch({ env: { PATH: bin } })).toMatchObject({
      tag: "NoAgentSandbox",
      message: expect.stringMatching(/"socat" is not on your PATH\. Install bubblewrap and socat/)
    })
    expect((await launch({ env: { CLAUDE_CONFIG_DIR: join(project.root, "elsewhere") } })).message).toContain(
      "claude auth login"
    )
    expect(await project.json(["session", "ls"])).toEqual([])

    project.write(join(project.root, "old/claude"), "#!/bin/sh\necho '2.0.1 (Claude Code)'\n")
    await project.sh(`chmod +x ${project.root}/old/claude`)
    const withOld = { env: { PATH: `${project.root}/old:${project.env.PATH}` } }
    expect((await launch(withOld)).tag).toBe("AgentTooOld")

    const launchers = (entry) => JSON.stringify({ launchers: { "claude-headless": entry } })
    project.write(join(project.repo, "spex.json"), launchers({ mode: "bypassPermissions" }))
    expect((await launch()).message).toContain("may only tighten")
    project.write(join(project.repo, "spex.json"), "{}")

    project.write(
      join(project.repo, "spex.local.json"),
      launchers({ command: ["env", "CLAUDE_CODE_SAFE_MODE=1", "claude"] })
    )
    expect((await launch()).tag).toBe("HooksWouldNotRun")
    expect(project.model.requests).toEqual([])
    expect(await project.json(["session", "ls"])).toMatchObject([{ status: "error" }])

    project.write(join(project.repo, "spex.local.json"), "{}")
    const { stdout, stderr } = await project.spex(["init"], withOld)
    expect(stderr + stdout).toMatch(/Not set up for claude: Claude Code 2\.0\.1 is too old.*Set up for codex\./s)
  })
})
