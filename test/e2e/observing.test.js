import { spawn } from "node:child_process"
import { once } from "node:events"
import { Effect } from "effect"
import stringWidth from "string-width"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { bareClient } from "../../scripts/lib/world.js"
import { lineSplitter } from "../../src/layers/node/lines.ts"
import { AppServer } from "../../src/services/index.ts"
import { codex, done, entry, hold, openProject } from "../support/project.js"
import { openTerminal } from "../support/terminal.js"

describe("observing and interrupting real Codex", () => {
  let project
  beforeAll(async () => {
    project = await openProject({ sandbox: false, codexSettings: "thread_unload_delay_secs = 3" })
  })
  afterAll(() => project.close())

  /** Runs spex in the background, collecting its JSON lines. */
  const stream = (...args) => {
    const child = spawn(process.execPath, [entry, "session", ...args], { cwd: project.repo, env: project.env })
    const lines = []
    child.stdout.on(
      "data",
      lineSplitter((line) => lines.push(JSON.parse(line)))
    )
    const exited = once(child, "exit")
    onTestFinished(async () => void (child.kill() && (await exited)))
    return { lines, exited }
  }
  const sleeps = () => project.processes().filter(({ command }) => command.startsWith("sleep 600"))
  const history = ({ id }) => project.json(["session", "log", id, "--full"])
  const children = ({ id }) => project.json(["session", "children", id])
  const edit = { run: "apply_patch <<'E'\n*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch\nE" }

  it("interrupts a turn, its sub-agent and their commands, and takes the next message", async () => {
    project.model.on("Child sleeps", [{ run: "sleep 6002" }])
    const session = await project.start("Sleep long", [{ spawn: "Child sleeps" }, { run: "sleep 6001" }])
    await expect.poll(sleeps).toHaveLength(2)
    expect((await project.show(session)).lastActivity).toMatchObject({ text: "sleep 6001", detail: "running" })
    expect((await children(session)).rows).toMatchObject([{ status: "running", summaryText: "Child sleeps" }])

    const interrupted = await project.json(["session", "interrupt", session.id])
    expect(interrupted).toMatchObject({ status: "asking", note: "The turn was interrupted.", liveness: "online" })
    await expect.poll(sleeps).toEqual([])
    expect((await children(session)).rows).toMatchObject([{ status: "cancelled" }])

    expect((await project.send(session, "Wake up", [done("awake")], "--wait")).note).toBe("awake")
    const again = await project.spex(["session", "interrupt", session.id])
    expect(again).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("awake") })
  })

  it("follows a session through its turns, a stop and a crash, each entry once, until it is closed", async () => {
    const gate = hold(edit)
    const fifo = `${project.root}/go`
    const session = await project.start("Be followed", [
      gate.step,
      { run: `until [ -e ${fifo} ]; do sleep 0.1; done; printf 'a\\342\\200\\250b'; exit 3` },
      { fail: true }
    ])
    const { lines, exited } = stream("log", session.id, "--follow", "--json")
    await expect.poll(() => lines[0]).toMatchObject({ kind: "prompt", text: "Be followed" })
    gate.release()
    await expect.poll(() => lines.map(({ detail }) => detail)).toContain("running")
    project.write(fifo, "")
    await expect.poll(() => lines.map(({ status }) => status)).toContain("error")

    await project.json(["session", "stop", session.id])
    await project.killServer()
    await project.json(["session", "resume", session.id])
    await project.send(session, "Once more", [done("over"), { say: "Goodbye." }], "--wait")
    await expect.poll(() => lines.map(({ text }) => text)).toContain("Goodbye.")
    const all = await history(session)
    expect(all.map(({ kind }) => kind)).toEqual(["prompt", "edit", "command", "prompt", "command", "message"])
    expect(all[2].detail).toBe("exit 3\na\u2028b")
    expect(lines.filter(({ kind, detail }) => kind !== "status" && detail !== "running")).toEqual(all)

    await project.json(["session", "close", session.id, "--force"])
    expect(await exited).toEqual([0, null])
  })

  it("reads a thread whole while Codex moves its file to and from the archive", async () => {
    const { nativeId } = await project.start("Be moved", [done("moved")], "--wait")
    const mover = await bareClient((await project.live(Effect.flatMap(AppServer, ({ prove }) => prove))).socket)
    onTestFinished(mover.close)
    const move = (method) => Effect.promise(() => mover.call(method, { threadId: nativeId }))
    await project.live(
      Effect.gen(function* () {
        const reader = yield* (yield* AppServer).connect
        const read = reader.activities(nativeId, { newestFirst: true, cursor: null, limit: 4 })
        yield* move("thread/archive")
        const atRest = yield* read
        expect(atRest.entries.at(-1).activity).toMatchObject({ kind: "prompt", text: "Be moved" })
        const outAndBack = Effect.zipRight(move("thread/unarchive"), move("thread/archive"))
        const keepReading = Effect.forever(Effect.map(read, (found) => expect(found).toEqual(atRest)))
        yield* Effect.raceFirst(Effect.repeatN(outAndBack, 30), keepReading)
      })
    )
  })

  it("reads history, usage and sub-agents late, without loading the thread, and with no server", async () => {
    project.model.on("Good child", [{ say: "Child result." }])
    project.model.on("Bad child", [{ fail: true }])
    const session = await project.start("Two children", [{ spawn: "Good child" }, { spawn: "Bad child" }, done("ok")])
    await project.wait(session)
    await expect.poll(() => project.threadState(session)).toBe("notLoaded")

    const observe = async () => {
      const { usage, lastActivity, updatedAt } = await project.show(session)
      return { usage, lastActivity, updatedAt, history: await history(session), children: await children(session) }
    }
    const seen = await observe()
    expect(await project.threadState(session)).toBe("notLoaded")
    expect(seen.usage).toEqual({ inputTokens: 400, outputTokens: 40, totalTokens: 440, cachedTokens: 0 })
    expect(seen.lastActivity).toMatchObject({ kind: "message", text: "Done." })
    expect(seen.children.rows).toMatchObject([
      { kind: "subagent", status: "success", summaryText: "Child result.", parentToolCallId: seen.history[1].id },
      { status: "failed", endedAt: expect.any(Number) }
    ])

    await project.json(["session", "stop", session.id])
    await project.json(["server", "stop"])
    expect(await observe()).toEqual({ ...seen, updatedAt: expect.any(String) })
    const elsewhere = { env: { CODEX_HOME: project.home } }
    expect((await project.fails(["session", "log", session.id, "--full"], elsewhere)).tag).toBe("ThreadMissing")
    const unseen = await project.json(["session", "children", session.id], elsewhere)
    expect(unseen).toMatchObject({ tier: "floor", rows: null, reason: expect.stringContaining("no saved") })
  })

  it("sees the sub-agents of a self-started Codex, while it runs and after", async () => {
    const [parent, child] = [hold(done("mine")), hold({ say: "Finished too." })]
    project.model.on("Own child", [child.step])
    project.model.on("Started by hand", [{ spawn: "Own child" }, parent.step])
    const running = project.exec([codex, "exec", "-s", "workspace-write", "Started by hand"])
    await Promise.all([parent.reached, child.reached])
    const session = (await project.json(["session", "ls"])).find(({ origin }) => origin === "self-started")
    expect(await children(session)).toMatchObject({ tier: "rich", rows: [{ status: "running" }] })
    child.release()
    await expect.poll(() => children(session)).toMatchObject({ rows: [{ status: "success" }] })
    parent.release()
    await running
    expect((await history(session)).at(-1).text).toBe("Done.")
    expect((await project.fails(["session", "approve", session.id])).tag).toBe("NoControlChannel")
  })

  it("goes on while a notify command hangs", async () => {
    const [config, heard, go] = [`${project.repo}/spex.local.json`, `${project.root}/heard`, `${project.root}/hung-up`]
    project.write(config, JSON.stringify({ notify: `echo began >> ${heard}; until [ -e ${go} ]; do sleep 0.1; done` }))
    onTestFinished(() => [project.write(go, ""), project.write(config, "{}")])
    const session = await project.start("Notify slowly", [done("one")], "--wait")
    expect((await project.send(session, "Notify again", [done("two")], "--wait")).note).toBe("two")
    await expect.poll(() => project.sh(`cat ${heard}`)).toBe("began\nbegan")
  })

  it("watches sessions come, fail and go, as JSON lines and as a table that fits", async () => {
    const { lines } = stream("watch")
    const terminal = await openTerminal(project, `${project.command} session watch`, 7)
    const gate = hold({ fail: true })
    const title = "アップロードの再試行を追加して、失敗したときは通知する 🚀 그리고 테스트"
    const session = await project.start("Fail while watched", [gate.step], "--name", title)
    const own = () => lines.filter(({ id }) => id === session.id)
    await expect.poll(() => own()[0]).toMatchObject({ event: "added", status: "active", title })
    gate.release()
    await expect.poll(() => own().at(-1)).toMatchObject({ event: "changed", status: "error" })

    await terminal.shows(/error +\d+s +online +\d+s +アップロード.*… +The turn fai/)
    const screen = await terminal.screen()
    expect(screen).toMatch(/^ID .*not shown/s)
    const noteColumns = screen.split("\n").flatMap((line) => /^.*(?=NOTE|The turn fai)/.exec(line) ?? [])
    expect(noteColumns.map((text) => stringWidth(text))).toEqual(Array(2).fill(noteColumns[0].length))

    await project.json(["session", "close", session.id])
    await expect.poll(() => own().at(-1).event).toBe("removed")
    await terminal.press("C-c")
    await expect.poll(terminal.screen).not.toContain("STATUS")
  })
})
