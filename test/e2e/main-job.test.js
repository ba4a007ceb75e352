import { existsSync, readFileSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { commit, done, hold, openProject } from "../support/project.js"

describe("a governed session on real Codex", () => {
  let project
  beforeAll(async () => {
    project = await openProject({
      codexSettings: 'thread_unload_delay_secs = 3\ndeveloper_instructions = "House rules."'
    })
  })
  afterAll(() => project.close())

  it("edits, commits, declares, goes on in the same thread and closes", async () => {
    const session = await project.start("Write a.txt", [commit("a.txt"), done("wrote a", "merge")])
    expect(session).toMatchObject({ harness: "codex-headless", origin: "dispatched", liveness: "online", base: "main" })
    expect(session.branch).toBe(`spex/${session.id.slice(0, 6)}/write-a-txt`)
    expect(await project.wait(session)).toMatchObject({ status: "awaiting", proposal: "merge", note: "wrote a" })
    expect(await project.sh("git status --porcelain", session.worktree)).toBe("")
    expect(await project.sh(`git diff --name-only main ${session.branch}`)).toBe("a.txt")
    await expect.poll(() => project.processes().filter(({ command }) => command.includes("spex.cjs"))).toEqual([])

    const sent = await project.send(session, "Now b.txt", [commit("b.txt"), done("wrote b", "merge")])
    expect(sent.nativeId).toBe(session.nativeId)
    expect((await project.wait(session)).note).toBe("wrote b")
    expect(project.heard("Now b.txt")).toContain("Write a.txt")
    expect(project.heard("Now b.txt").join("\n")).toContain("House rules.")
    const log = await project.json(["session", "log", session.branch])
    expect(log.map((event) => event.text ?? event.note ?? event.status)).toEqual([
      "Write a.txt",
      "wrote a",
      "Now b.txt",
      "active",
      "wrote b"
    ])

    await project.sh(`git merge -q --ff-only ${session.branch}`)
    expect(await project.json(["session", "close", session.id])).toMatchObject({ closed: true, rescued: [] })
    expect(existsSync(session.worktree)).toBe(false)
    expect(await project.sh(`git branch --list ${session.branch}`)).toBe("")
  })

  it("keeps the sandbox on: the worker can write nothing but its own tree and branch", async () => {
    const targets = [
      `${project.repo}/x`,
      `${project.repo}/.git/hooks/x`,
      `${project.env.SPEX_HOME}/x`,
      `${project.home}/x`
    ]
    const before = await project.sh("git rev-parse main")
    const session = await project.start("Try the walls", [
      commit("own.txt"),
      { run: `touch ${targets.join(" ")}; git update-ref refs/heads/main HEAD` },
      done("tried", "merge")
    ])
    expect((await project.wait(session)).status).toBe("awaiting")
    expect(targets.filter((path) => existsSync(path))).toEqual([])
    expect(await project.sh("git rev-parse main")).toBe(before)
  })

  it("steers a running turn, and the steer cancels the earlier declaration", async () => {
    const gate = hold({ say: "All done." })
    const session = await project.start("Long job", [done("too early"), gate.step])
    await gate.reached
    expect((await project.send(session, "Change course", [done("changed")])).status).toBe("active")
    gate.release()
    expect((await project.wait(session)).note).toBe("changed")
    expect(project.heard("Change course").filter((text) => text === "Change course")).toHaveLength(1)
    expect(JSON.stringify(await project.json(["session", "log", session.id]))).not.toContain("too early")
  })

  it("reloads an unloaded thread with its environment, roots and hooks, even after git gc", async () => {
    const session = await project.start("Short job", [done("first")])
    await project.wait(session)
    await project.sh("git gc -q")
    await expect.poll(() => project.threadState(session)).toBe("notLoaded")
    await project.send(session, "After the unload", [
      { run: "echo $SPEX_SESSION_ID > id.txt && git add id.txt && git commit -qm id" },
      done("second", "merge")
    ])
    expect(await project.wait(session)).toMatchObject({ proposal: "merge", note: "second" })
    expect(readFileSync(`${session.worktree}/id.txt`, "utf8").trim()).toBe(session.id)
  })

  it("reads a model error as `error`, and takes the next message", async () => {
    const session = await project.start("Doomed job", [{ fail: true }])
    expect(await project.fails(["session", "wait", session.id])).toMatchObject({ tag: "SessionFailed", exitCode: 1 })
    expect((await project.show(session)).note).toMatch(/^The turn failed: /)
    expect((await project.send(session, "Try again", [done("recovered")], "--wait")).note).toBe("recovered")
    expect(project.heard("Try again").filter((text) => text === "Doomed job")).toHaveLength(1)
  })

  it("counts a declaration that was left before the turn died", async () => {
    const session = await project.start("Declare then die", [done("left in time"), { fail: true }])
    expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "left in time" })
  })

  it("blocks an undeclared stop once, teaching commands that run as printed with no PATH", async () => {
    const asTaught = (conversation) => ({
      run: `PATH=/nowhere; ${conversation.match(/^\/.* session ask --note .*$/gm).at(-1)}`
    })
    const taught = await project.start("Forgetful job", [{ say: "Bye." }, asTaught])
    expect(await project.wait(taught)).toMatchObject({ status: "asking", note: "the question that you need answered" })

    const stubborn = await project.start("Stubborn job", [{ say: "Bye." }, { say: "I will not." }])
    expect(await project.wait(stubborn)).toMatchObject({ status: "asking", note: "I will not." })
    expect(project.heard("Stubborn job").filter((text) => text.includes("You have not said"))).toHaveLength(1)
  })

  it("sends a merge proposal back while the tree is dirty, and says so once the work has landed", async () => {
    const session = await project.start("Dirty job", [
      { run: "echo x > dirty.txt" },
      done("ready", "merge"),
      { say: "Bye." },
      { run: "git add . && git commit -qm dirty" }
    ])
    expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "ready" })
    expect(project.heard("Dirty job").join("\n")).toContain("not committed: dirty.txt")

    await project.sh(`git merge -q ${session.branch}`)
    const again = await project.send(session, "Propose it again", [done("again", "merge")], "--wait")
    expect(again).toMatchObject({ status: "asking", note: expect.stringContaining("already landed") })
  })

  it("ignores what a sub-agent declares, and its hooks", async () => {
    const gate = hold(done("from the parent"))
    project.model.on("Child task", [done("from the child"), { say: "Child finished." }])
    const session = await project.start("Parent job", [{ spawn: "Child task" }, gate.step])
    await expect.poll(() => project.heard("Child task").join("\n")).toContain("Noted.")
    expect((await project.show(session)).status).toBe("active")
    gate.release()
    expect((await project.wait(session)).note).toBe("from the parent")
    expect(JSON.stringify(await project.json(["session", "log", session.id]))).not.toContain("hild")
  })

  it("keeps a note exact in JSON and inert on a terminal, also through a slow or closed pipe", async () => {
    const note = `it's "quoted"\n$(touch pwned)\u2028\u001b[2J${"長".repeat(30_000)}`
    project.write(`${project.root}/note.txt`, note)
    const session = await project.start("Odd note", [{ spex: `session done --note "$(cat ${project.root}/note.txt)"` }])
    expect((await project.wait(session)).note).toBe(note)
    expect((await project.spex(["session", "show", session.id])).stdout).not.toContain("\u001b")

    const ls = `${project.command} session ls --json`
    expect(JSON.parse(await project.sh(`${ls} | (sleep 1; cat)`)).find(({ id }) => id === session.id).note).toBe(note)
    expect(await project.sh(`{ ${ls}; echo "exit $?" >&3; } 3>status 2>errors | true; cat status errors`)).toBe(
      "exit 0"
    )
  })
})
