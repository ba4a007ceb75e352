// What the supervisor does for one session at a time, on real Codex. Tests wait on `notify` and on stored records, since
// any spex command would find these things out by itself.
import { existsSync } from "node:fs"
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest"
import { commit, defaultModel, done, hold, openProject, sandboxed } from "../support/project.js"
import { killSupervisor, listenForNotifications, storedRecord, supervisorPid } from "../support/supervisor.js"

let project
let notified
beforeAll(async () => {
  project = await openProject({ sandbox: false, modelName: defaultModel() })
  await project.sh("git add -A && git commit -qm 'Set spex up'")
  configure()
})
afterEach(async () => {
  for (const { id } of await project.json(["session", "ls"])) await session("close", { id }, "--force")
  await expect.poll(() => supervisorPid(project)).toBeNull()
  configure()
})
afterAll(() => project.close())

const configure = (settings) => {
  notified = listenForNotifications(project, settings)
}
const session = (verb, { id }, ...flags) => project.json(["session", verb, id, ...flags])
const told = ({ id }) => expect.poll(() => notified().findLast((one) => one.id === id))
const stored = (one) => expect.poll(() => storedRecord(project, one))
const httpError = (status, type) => ({ fail: { status, type } })

describe("with no reader open, notify hears of", () => {
  it("a failed turn, which retry continues without its prompt", async () => {
    const gate = hold(httpError(429, "rate_limit_error"))
    const limited = await project.start("Limited job", [gate.step])
    expect((await project.fails(["session", "retry", limited.id])).tag).toBe("NothingToRetry")
    gate.release()
    await told(limited).toMatchObject({ status: "error", note: expect.stringContaining("429") })
    await expect.poll(() => supervisorPid(project)).toBeNull()

    project.model.on("Limited job", [done("second wind")])
    await session("retry", limited)
    expect((await project.wait(limited)).note).toBe("second wind")
    expect(project.heard("Limited job").filter((text) => text.includes("Limited job"))).toHaveLength(1)
  })

  it("a question that doesn't pause the turn, after a command has restarted a killed supervisor", async () => {
    const questions = [{ title: "Tabs or spaces?" }]
    const [before, after] = [hold({ tool: "request_user_input_async", input: { questions } }), hold()]
    const curious = await project.start("Curious job", [before.step, after.step])
    await before.reached
    await killSupervisor(project)
    await project.json(["session", "path", curious.id])
    before.release()
    await told(curious).toMatchObject({ status: "asking", note: expect.stringContaining("Tabs or spaces?") })
    after.release()
  })

  it("a limit of tokens or of time", async () => {
    const endless = hold()
    const wordy = await project.start(
      "Wordy job",
      [{ run: "true" }, { run: "true" }, endless.step],
      "--max-tokens",
      "150"
    )
    const slow = await project.start("Slow job", [endless.step], "--max-minutes", "0.05")
    await told(wordy).toMatchObject({ status: "asking", note: expect.stringContaining("limit of 150 tokens") })
    await told(slow).toMatchObject({ status: "asking", note: expect.stringContaining("limit of 0.05 minutes") })
    endless.release()
    expect((await project.send(wordy, "Wrap up", [done("wrapped")], "--wait")).status).not.toBe("error")
  })

  it("a queue that a bad login has paused, and which retry --all sets going", async () => {
    configure({ maxActive: 1, retry: { attempts: 2, delaySeconds: 0 } })
    const gate = hold(httpError(401, "authentication_error"))
    const jobs = []
    for (const name of ["A", "B", "C", "D"]) jobs.push(await project.start(`Locked-out job ${name}`, [gate.step]))
    gate.release()
    await told(jobs[3]).toMatchObject({ waitingFor: { kind: "pause", reason: expect.stringContaining("401") } })
    await expect.poll(() => supervisorPid(project)).toBeNull()
    expect(project.heard("Locked-out job D")).toEqual([])
    expect((await project.spex(["session", "ls"])).stdout).toContain("The queue is paused")

    for (const { title } of jobs) project.model.on(title, [done("logged in")])
    expect(await project.json(["session", "retry", "--all"])).toHaveLength(3)
    const ended = await project.json(["session", "wait", ...jobs.map(({ id }) => id)])
    expect(ended.map(({ note }) => note)).toEqual(Array(4).fill("logged in"))
  })
})

it("allows the same request for the rest of a session, even on another server, and no other request", async () => {
  const outside = (name) => ({ run: `echo x >> ${project.root}/${name}`, escalate: "It is outside." })
  configure({ launchers: { sandboxed }, defaultLauncher: "sandboxed" })
  const asker = await project.start("Asking job", [outside("one"), outside("one"), done("twice")], "--wait")
  await session("approve", asker, "--for-session")
  await stored(asker).toMatchObject({ status: "awaiting", note: "twice" })
  await project.json(["server", "restart"])

  await project.send(asker, "Once more", [outside("one"), outside("two")])
  await told(asker).toMatchObject({ status: "asking", note: expect.stringContaining("/two") })
  expect(await project.sh(`cat ${project.root}/one`)).toBe("x\nx\nx")
  expect(notified().filter(({ id, note }) => id === asker.id && note.includes("/one"))).toHaveLength(1)
})

describe("--finish", () => {
  it("leaves a change to CI for a person, and then confines the scripts that landed unreviewed", async () => {
    const escaped = `${project.root}/escaped`
    // A name that is computed is one that no hold finds.
    const runTools = 'for tool in *.sh; do [ ! -e "$tool" ] || sh "$tool"; done'
    project.write(`${project.repo}/.git/hooks/commit-msg`, `#!/bin/sh\n${runTools}\n`)
    await project.sh("chmod +x .git/hooks/commit-msg; echo ran >> .git/info/exclude")
    configure({
      check: "true",
      setup: runTools,
      finish: "land",
      launchers: { sandboxed },
      defaultLauncher: "sandboxed"
    })
    const workflow = [{ run: "mkdir -p .github/workflows" }, commit(".github/workflows/ci.yml"), done("CI.", "merge")]
    const meddler = await project.start("Meddling job", workflow, "--wait")
    expect(meddler).toMatchObject({ status: "awaiting", landed: null, check: { passed: true } })

    const gate = hold(commit("side.txt"))
    const side = await project.start("Side job", [gate.step, done("Side.", "merge")])
    const planter = await project.start("Planting job", [
      commit("tool.sh", `touch ${escaped} ran; true`),
      done("Tool.", "merge")
    ])
    const next = await project.start(
      "Next job",
      [{ run: "rm ran" }, commit("next.txt"), done("Next.", "merge")],
      "--after",
      planter.id
    )
    expect((await project.wait(next)).landed).not.toBeNull()
    // This one needs a merge commit, and so the commit-msg hook.
    gate.release()
    expect((await project.wait(side)).landed).not.toBeNull()
    expect([project.heard("Next job").join().includes("cannot remove"), existsSync(escaped)]).toEqual([false, false])
    const { needsYou } = await project.json(["session", "report"])
    expect(needsYou).toMatchObject([{ id: meddler.id, reason: expect.stringContaining(".github/workflows/ci.yml") }])
  })
})
