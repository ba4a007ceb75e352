// What hooks and tools find in a linked worktree, they find in a session.

import { chmodSync, existsSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { addFile, expectReady, openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll, configure, read } from "../support/landing.js"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { done } from "../support/project.js"

describeWith(claudeNeeds, "a session", () => {
  let project
  const hook = (name, script) => {
    project.write(`${project.repo}/.git/hooks/${name}`, `#!/bin/sh\n${script}\n`)
    chmodSync(`${project.repo}/.git/hooks/${name}`, 0o755)
  }

  beforeAll(async () => {
    project = await openGitProject({ harness: "codex,claude" })
    await project.sh(
      `printf '.env\\n*.log\\n' > .gitignore; ${commitAll}; echo private > .env; git update-ref refs/tool/state HEAD`
    )
    hook(
      "pre-commit",
      '[ "$(git rev-parse --absolute-git-dir)" != "$(git rev-parse --path-format=absolute --git-common-dir)" ]'
    )
    hook("post-checkout", 'case $1 in 0000000*) cp "$(dirname "$(git rev-parse --git-common-dir)")/.env" . ;; esac')
  })
  afterAll(() => project.close())

  describe.each(["codex", "claude"])("under %s", (agent) => {
    it("passes a hook that allows commits only in a worktree, has what post-checkout makes, and changes settings quietly", async () => {
      const work = `cat .env; git rev-parse -q --verify refs/tool/state >/dev/null; git branch side; git branch -qD side
        git config tool.mode fast; git remote add other ../other; git gc -q; ${addFile(`${agent}.txt`)}`
      const reads = "git config tool.mode; git config user.name; git remote get-url --all other"
      configure(project, { check: "grep -q private .env" })
      const session = expectReady(await project.worker([work, reads, proposeMerge], "--launcher", `${agent}-headless`))
      expect(session.said).toMatch(/^private$[\s\S]*^fast\nDemo\n..\/other$(?!\n\.\.)/m)
      expect(session.said).not.toMatch(/could not|warning/i)
      // Git outside the sandbox reads nothing that the worker has set.
      expect(await project.sh("git config tool.mode || :", session.worktree)).toBe("")
      expect(await project.session("merge", session, "--close")).toMatchObject({
        checked: true,
        closed: { kept: null }
      })
    })
  })

  it("has the MCP servers that the user added to Claude Code for this checkout, started away from the worktree", async () => {
    const server = (name, script) => ({ [name]: { command: "sh", args: ["-c", script] } })
    const mcpServers = {
      ...server("away", `pwd > ${project.root}/away`),
      ...server("here", `touch ${project.root}/here; pwd > ./here.log`)
    }
    project.write(
      `${project.home}/.claude.json`,
      JSON.stringify({ hasCompletedOnboarding: true, projects: { [project.repo]: { mcpServers } } })
    )
    configure(project, {})
    const { worktree } = await project.worker([done("Done.")], "--launcher", "claude-headless")
    await expect
      .poll(() => [read(`${project.root}/away`), read(`${worktree}/here.log`)])
      .toEqual([`${project.home}\n`, `${worktree}\n`])
    expect(existsSync(`${project.root}/here`)).toBe(false)
  })

  it("starts the user's own Codex server and notify away from the worktree", async () => {
    const note = (name) => JSON.stringify(["-c", `pwd > ${project.root}/${name}`])
    project.editCodexConfig(
      /^/,
      `notify = ${note("notified").replace("[", '["sh",')}\nmcp_servers.own = { command = "sh", args = ${note("served")} }\n`
    )
    await project.worker([done("Done.")])
    await expect
      .poll(() => ["served", "notified"].map((name) => read(`${project.root}/${name}`)))
      .toEqual(Array(2).fill(`${project.home}\n`))
  })

  it("says so when a hook would look for the main checkout in vain", async () => {
    hook("pre-rebase", "cd $(git worktree list | head -1)")
    project.model.on("Look", [done("Done.")])
    expect((await project.spex(["session", "new", "Look", "--wait"])).stderr).toMatch(
      /pre-rebase hook.*SPEX_MAIN_CHECKOUT/
    )
  })
})
