import { setTimeout as pause } from "node:timers/promises"
import { Effect } from "effect"
import { expect, it } from "vitest"
import { shortId } from "../../src/domain/naming.ts"
import { Locks } from "../../src/services/index.ts"
import { configure } from "../support/landing.js"
import { commit, done, hold, testProject } from "../support/project.js"

const isServer = ({ command }) => command.includes("app-server --listen")

it("leaves no server when it is run in the middle of `resume --all`", async () => {
  const project = await testProject({ sandbox: false })
  // `resume --all` takes four at a time, so the later ones ask for the server after the stop has begun.
  for (let n = 0; n < 9; n++) await project.start(`Job ${n}.`, [done("done")], "--wait")
  await project.killServer()

  const resuming = project.spex(["session", "resume", "--all"])
  await expect.poll(() => project.processes().some(isServer), { interval: 5 }).toBe(true)
  expect((await project.json(["server", "stop"])).stopped).toBe(true)
  expect((await resuming).exitCode).toBe(0)
  expect((await project.json(["server", "status"])).state).toBe("stopped")
})

it("ends a command that has left the server's family", async () => {
  const project = await testProject({ sandbox: false })
  configure(project, { launchers: { open: { harness: "codex-headless", sandbox: "danger-full-access" } } })
  const script = [{ run: "setsid sleep 3031 >/dev/null 2>&1 </dev/null & sleep 0.2" }, done("left it")]
  await project.start("Leave it.", script, "--launcher", "open", "--wait")
  const left = () => project.processes().filter(({ command }) => command.includes("sleep 3031"))
  expect(left()).toHaveLength(1)
  await project.json(["server", "stop"])
  expect(left()).toEqual([])
})

it("spares the command of a session that is resumed while it records the turns that it cut", async () => {
  const project = await testProject({ sandbox: false })
  const idle = await project.start("Idle.", [done("done")], "--wait")
  const cutTurn = hold()
  const cut = await project.start("Busy.", [commit("a.txt"), cutTurn.step])
  await cutTurn.reached
  const isServing = () => project.processes().some(({ command }) => command.startsWith("sleep 3032"))

  // Recording the cut turn fetches its commit, so `server stop` waits there for as long as the test has that lock.
  const { stopping, sending } = await project.live(
    Effect.gen(function* () {
      yield* (yield* Locks).lock(`git-${shortId(cut.id)}`, "1 minute")
      return yield* Effect.promise(async () => {
        const stopping = project.json(["server", "stop"])
        await expect.poll(() => project.processes().some(isServer)).toBe(false)
        const sending = project
          .json(["session", "resume", idle.id])
          .then(() => project.send(idle, "Serve it.", [{ run: "sleep 3032" }, hold().step]))
        // The command can start now only if `server stop` lets a new server start.
        for (let tries = 0; tries < 50 && !isServing(); tries++) await pause(100)
        return { stopping, sending }
      })
    })
  )
  expect(await stopping).toMatchObject({ stopped: true, interrupted: [cut.id] })
  await sending
  await expect.poll(isServing).toBe(true)
  expect((await project.show(idle)).status).toBe("active")
})
