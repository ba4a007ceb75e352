import { existsSync, rmSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { commit, done, openProject } from "../support/project.js"

describe("a thread that Codex is in the middle of unloading", () => {
  let project
  const mark = ({ worktree }) => `${worktree}/.spex/closing`
  beforeAll(async () => {
    project = await openProject({ codexSettings: "thread_unload_delay_secs = 1" })
    await project.start("Start the server", [done("n")], "--wait")
    // This holds open a moment that otherwise lasts some milliseconds.
    await project.userHook("SessionEnd", "touch .spex/closing; sleep 2", { timeout: 3 })
  })
  afterAll(() => project.close())

  const closing = async (prompt) => {
    const session = await project.start(prompt, [done("first")], "--wait")
    await expect.poll(() => existsSync(mark(session)), { interval: 10 }).toBe(true)
    rmSync(mark(session))
    return session
  }

  it("takes a message once, with its sandbox and hooks", async () => {
    const session = await closing("Sent to late")
    expect(await project.send(session, "Go on.", [commit("a.txt"), done("second", "merge")], "--wait")).toMatchObject({
      note: "second",
      proposal: "merge"
    })
    expect(project.heard("Go on.").filter((text) => text === "Go on.")).toHaveLength(1)
  })

  it("resumes", async () => {
    const session = await closing("Resumed late")
    expect(await project.json(["session", "resume", session.id])).toMatchObject({ liveness: "online", note: "first" })
  })
})
