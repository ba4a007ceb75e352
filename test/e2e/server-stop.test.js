import { expect, it } from "vitest"
import { configure } from "../support/landing.js"
import { done, testProject } from "../support/project.js"

it("leaves no server when it is run in the middle of `resume --all`", async () => {
  const project = await testProject()
  // `resume --all` takes four at a time, so the later ones ask for the server after the stop has begun.
  for (let n = 0; n < 9; n++) await project.start(`Job ${n}.`, [done("done")], "--wait")
  await project.killServer()

  const resuming = project.spex(["session", "resume", "--all"])
  const isServer = ({ command }) => command.includes("app-server --listen")
  await expect.poll(() => project.processes().some(isServer), { interval: 5 }).toBe(true)
  expect((await project.json(["server", "stop"])).stopped).toBe(true)
  expect((await resuming).exitCode).toBe(0)
  expect((await project.json(["server", "status"])).state).toBe("stopped")
})

it("ends a command that has left the server's family", async () => {
  const project = await testProject()
  configure(project, { launchers: { open: { harness: "codex-headless", sandbox: "danger-full-access" } } })
  const script = [{ run: "setsid sleep 3031 >/dev/null 2>&1 </dev/null & sleep 0.2" }, done("left it")]
  await project.start("Leave it.", script, "--launcher", "open", "--wait")
  const left = () => project.processes().filter(({ command }) => command.includes("sleep 3031"))
  expect(left()).toHaveLength(1)
  await project.json(["server", "stop"])
  expect(left()).toEqual([])
})
