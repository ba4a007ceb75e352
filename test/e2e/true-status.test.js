import { execFileSync, spawnSync } from "node:child_process"
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, it } from "vitest"
import { codex, done, hold, testProject } from "../support/project.js"
import { noteRaised } from "../support/raised.js"

const copiesHeard = (project, cue, text) => project.heard(cue).filter((one) => one === text).length

describe("a running turn", () => {
  it("shows why its model can't be reached, until it can", async () => {
    const project = await testProject({ codexSettings: 'shell_environment_policy.exclude = ["PRIVATE"]' })
    project.env.PRIVATE = "hidden"
    project.model.close()
    const gate = hold(done("reached"))
    const session = await project.start("Offline task", [{ run: 'echo "[$RUST_LOG$PRIVATE]"' }, gate.step])
    const reason = /can't be reached.*Connection failed/
    await expect
      .poll(() => project.json(["session", "ls"]))
      .toMatchObject([{ status: "active", note: expect.stringMatching(reason) }])
    expect((await project.fails(["session", "wait", session.id, "--timeout", "0.1"])).message).toMatch(reason)

    await project.model.reopen()
    await gate.reached
    expect(await project.show(session)).toMatchObject({ status: "active", note: null })
    expect(project.heard("Offline task").at(-1)).toContain("[]")
    gate.release()
    expect((await project.wait(session)).note).toBe("reached")
  })

  it("never asks a person for what Codex's own reviewer decides", async () => {
    const project = await testProject({ codexSettings: 'approvals_reviewer = "auto_review"' })
    project.model.on(">>> APPROVAL REQUEST END", [{ say: '{"outcome":"allow"}' }])
    const script = [{ run: `touch ${project.home}/allowed`, escalate: "It lies outside" }, done("reviewed")]
    const session = await project.start("Go outside", script, "--wait")
    expect([session.note, existsSync(`${project.home}/allowed`)]).toEqual(["reviewed", true])
    const events = await project.json(["session", "log", session.id])
    expect(events.flatMap(({ status }) => status ?? [])).toEqual(["awaiting"])
  })

  it.each(["read-only", "writable"])("tells an agent that it is in the sandbox, with the store %s", async (store) => {
    const project = await testProject()
    if (store === "writable")
      project.editCodexConfig(/^/, `sandbox_workspace_write.writable_roots = ["${project.env.SPEX_HOME}"]\n`)
    const session = await project.start("Look around", [
      { spex: "session ls" },
      { spex: "session new --json Another" },
      { spex: "spec ls; echo exit $?" },
      done("looked")
    ])
    await project.wait(session)
    const [ls, started, specs] = project.heard("Look around").filter((text) => text.includes("Output:"))
    expect(ls).toContain(`This is an agent's sandbox, where "spex session ls"`)
    expect(JSON.parse(/{.*}/.exec(started)[0]).error.tag).toBe("InSandbox")
    noteRaised(started)
    expect(specs).toContain("exit 0")
  })
})

describe("a message", () => {
  it("that was sent by a clock two hours ahead arrives once, however much follows it", async () => {
    const project = await testProject()
    const session = await project.start("A task", [done("first")], "--wait")
    project.write(`${project.root}/ahead.cjs`, "const now = Date.now; Date.now = () => now() + 2 * 3600_000")
    const gate = hold()
    project.model.on("From the future", [...Array(55).fill({ run: "true" }), gate.step])
    const env = { NODE_OPTIONS: `--require ${project.root}/ahead.cjs` }
    await project.json(["session", "send", session.id, "From the future"], { env })
    await gate.reached
    await project.json(["session", "interrupt", session.id])
    await project.send(session, "From the present", [done("second")], "--wait")
    expect(copiesHeard(project, "From the present", "From the future")).toBe(1)
  })

  describe.skipIf(spawnSync("prlimit", ["--version"]).error)("that Codex had no room to save", () => {
    /** A limit on the size of the server's files stands in for a full disk. Its signal must not end the server. */
    const sentWhileFull = async () => {
      const project = await testProject()
      const vendor = join(dirname(realpathSync(codex)), `../../codex-${process.platform}-${process.arch}/vendor`)
      await project.wrapCodex(`trap '' XFSZ\nexec ${vendor}/${readdirSync(vendor)[0]}/bin/codex "$@"`)
      const session = await project.start("A task", [done("first")], "--wait")
      await expect.poll(() => project.threadState(session)).toBe("idle")
      const { pid } = await project.json(["server", "status"])
      const limit = (bytes) => execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`])
      limit(statSync(await project.sh("find $CODEX_HOME/sessions -name '*.jsonl'")).size)
      await project.send(session, "While full", [done("unsaved")], "--wait")
      await expect.poll(() => project.threadState(session)).toBe("idle")
      return { project, session, limit }
    }

    it("is delivered again after the server is killed", async () => {
      const { project, session } = await sentWhileFull()
      await project.killServer()
      project.model.on("While full", [done("saved")])
      expect((await project.spex(["session", "resume", session.id])).stderr).toContain("Delivered 1 earlier message")
      expect((await project.wait(session)).note).toBe("saved")
      expect(copiesHeard(project, "While full", "While full")).toBe(1)
    })

    it("is not delivered again to a server that still holds it", async () => {
      const { project, session, limit } = await sentWhileFull()
      limit("unlimited")
      await project.send(session, "With room", [done("saved")], "--wait")
      expect(copiesHeard(project, "With room", "While full")).toBe(1)
    })
  })
})

describe.skipIf(process.platform !== "linux")("a running server", () => {
  const withTurn = async () => {
    const project = await testProject()
    const gate = hold(done("went on"))
    const session = await project.start("Long task", [gate.step])
    const { pid } = await project.json(["server", "status"])
    return { project, gate, session, pid, folder: `${project.stateDir()}/server` }
  }

  it("that has lost its socket is named and left to finish its turns", async () => {
    const { project, gate, session, pid, folder } = await withTurn()
    const socket = realpathSync(`${folder}/socket`)
    rmSync(`${folder}/socket`)
    expect((await project.start("Without the link", [done("reached")], "--wait")).note).toBe("reached")

    rmSync(socket)
    expect(await project.fails(["session", "new", "task"])).toMatchObject({
      tag: "SocketLost",
      message: expect.stringContaining(`process ${pid}`)
    })
    gate.release()
    expect((await project.wait(session)).note).toBe("went on")
    await project.json(["server", "restart"])
    expect((await project.start("After the restart", [done("new server")], "--wait")).note).toBe("new server")
  })

  it("that has lost its receipt is found, used, mended and stopped, and a look-alike is not", async () => {
    const { project, gate, session, pid, folder } = await withTurn()
    const receipt = `${folder}/receipt.json`
    const lookAlike = project.exec([
      "sh",
      "-c",
      `until [ -e ${project.root}/end ]; do sleep 0.1; done`,
      "app-server",
      "--listen",
      `unix://${folder}/socket`
    ])
    for (const lose of [() => project.write(receipt, "{"), () => rmSync(receipt)]) {
      lose()
      expect(await project.json(["server", "status"])).toMatchObject({ state: "running", pid })
      expect((await project.show(session)).status).toBe("active")
    }
    await project.start("Another task", [done("second")], "--wait")
    expect(JSON.parse(readFileSync(receipt, "utf8"))).toMatchObject({ pid, command: [codex] })
    gate.release()
    await project.wait(session)

    project.write(receipt, "{")
    const { fixed, ok } = JSON.parse((await project.spex(["doctor", "--fix", "--json"])).stdout)
    expect([fixed.map(({ check }) => check), ok]).toEqual([["server"], true])
    expect(JSON.parse(readFileSync(receipt, "utf8")).command).toEqual([codex])

    rmSync(receipt)
    expect((await project.json(["server", "stop"])).stopped).toBe(true)
    project.write(`${project.root}/end`, "")
    expect((await lookAlike).exitCode).toBe(0)
  })
})
