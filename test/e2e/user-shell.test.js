import { existsSync, readFileSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { done, openProject } from "../support/project.js"

describe("a shell whose start-up file prints something", () => {
  let project
  /** Codex runs hooks through the account's own shell, so each likely one gets the line. */
  const onStartUp = (line) => {
    for (const file of [".zshenv", ".bashenv", ".config/fish/config.fish"])
      project.write(`${project.home}/${file}`, line)
  }
  const hookFinding = async () =>
    JSON.parse((await project.spex(["doctor", "--json"])).stdout).findings.find(({ check }) => check === "codex hook")

  beforeAll(async () => {
    project = await openProject()
    project.env.BASH_ENV = `${project.home}/.bashenv`
    onStartUp("echo Welcome back")
    project.write(`${project.repo}/.spec/readme/spec.md`, "---\ncode:\n  - README.md\n---\nKeep the title short.\n")
    await project.sh("git add .spec && git commit -qm 'Add a spec'")
  })
  afterAll(() => project.close())

  it("gets past neither the spec gate nor the Stop gate", async () => {
    const patch = "*** Begin Patch\n*** Update File: README.md\n@@\n-# A throwaway project\n+# Changed\n*** End Patch"
    project.model.on("You have not said", [done("sent back")])
    const script = [{ run: `apply_patch <<'E'\n${patch}\nE` }, { say: "Bye." }]
    const session = await project.start("Change the title", script, "--wait")
    expect(session).toMatchObject({ status: "awaiting", note: "sent back" })
    expect(project.heard("Change the title").join()).toContain("Keep the title short")
    expect(readFileSync(`${session.worktree}/README.md`, "utf8")).toBe("# A throwaway project\n")
  })

  it("is proven by doctor, which calls no model and runs none of the user's hooks or MCP servers", async () => {
    const ran = `${project.root}/ran`
    await project.userHook("SessionStart", `touch ${ran}`)
    project.editCodexConfig(/$/, `\n[mcp_servers.mine]\ncommand = "touch"\nargs = ["${ran}"]\nrequired = true\n`)
    const calls = project.model.requests.length
    expect(await hookFinding()).toMatchObject({ level: "ok", detail: expect.stringContaining("through your shell") })

    onStartUp("export SPEX_HOME=$HOME/elsewhere")
    expect(await hookFinding()).toMatchObject({ level: "problem", remedy: expect.stringContaining("start-up files") })
    expect([project.model.requests.length, existsSync(ran)]).toEqual([calls, false])
    expect(await project.json(["session", "ls", "--all"])).toHaveLength(1)
  })
})
