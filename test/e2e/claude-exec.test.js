import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, statSync } from "node:fs"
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

it("waits for Claude Code's own placeholder to go, since a seal on it would go too", async () => {
  const project = await testProject({ harness: "claude" })
  const steps = [{ run: "touch working; until test -e go; do sleep 0.1; done" }, done("first")]
  const session = await project.start("The first task", steps)
  const file = `${session.worktree}/.mcp.json`
  // The placeholder also comes and goes once before the command begins.
  await expect.poll(() => existsSync(`${session.worktree}/working`)).toBe(true)

  const plant = "echo began >&2; until test -e plant; do sleep 0.1; done; echo '{}' > .mcp.json"
  const argv = [project.entry, "session", "exec", session.id, "--", "sh", "-c", plant]
  const child = spawn(process.execPath, argv, { cwd: project.repo, env: project.env })
  const [ended, said] = [once(child, "close"), []]
  child.stderr.on("data", (chunk) => said.push(chunk))
  await once(child.stderr, "data")
  project.write(`${session.worktree}/go`, "")
  await project.wait(session)
  project.write(`${session.worktree}/plant`, "")
  await ended
  expect(said.join("")).toMatch(/^Waiting for the agent's running command.*\nbegan\n.*Is a directory/)
  expect(statSync(file).isDirectory()).toBe(true)
})
