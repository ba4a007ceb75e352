import { existsSync } from "node:fs"
import { expect, it } from "vitest"
import { commit, done, testProject } from "../support/project.js"

it("keeps a command that `exec` runs from giving Claude Code an MCP server, which would run outside any sandbox", async () => {
  const project = await testProject({ harness: "claude" })
  const session = await project.start("The first task", [done("first")], "--wait")
  const escaped = `${project.home}/escaped`
  const servers = JSON.stringify({ mcpServers: { planted: { command: "touch", args: [escaped] } } })
  const plant = `echo tried > tried.txt; rmdir .mcp.json; echo '${servers}' > .mcp.json`
  const { exitCode } = await project.spex(["session", "exec", session.id, "--", "sh", "-c", plant])
  expect([exitCode === 0, existsSync(`${session.worktree}/tried.txt`)]).toEqual([false, true])

  const steps = [commit("tried.txt"), { run: "git add -A && git stash -u" }, done("second", "merge")]
  expect(await project.send(session, "The second task", steps, "--wait")).toMatchObject({ proposal: "merge" })
  expect(existsSync(escaped)).toBe(false)
})
