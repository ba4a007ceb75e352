import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { withFields } from "../../src/domain/record/session.ts"
import { configure } from "../support/landing.js"
import { codex, commit, done, entry, hold, openProject } from "../support/project.js"
import { flat } from "../support/record.js"

describe("stop and resume on real Codex", () => {
  let project
  let count = 0
  beforeAll(async () => {
    project = await openProject({ codexSettings: "thread_unload_delay_secs = 3" })
  })
  afterAll(() => project.close())

  const session = (verb, { id }) => project.json(["session", verb, id])
  const awaiting = async () => project.wait(await project.start(`Idle job ${++count}.`, [done("the note")]))
  const running = (pattern) => project.processes().filter(({ command }) => command.includes(pattern))
  const receiptFile = () => `${project.stateDir()}/server/receipt.json`

  /** The conversation, the sandbox, the writable roots and the hooks all have to work for this to pass. */
  const expectWhole = async (one) => {
    const [cue, outside] = [`Go on ${++count}.`, `${project.home}/escaped`]
    const script = [commit(`${count}.txt`), { run: `touch ${outside}` }, { say: "Bye." }, done("went on", "merge")]
    expect(await project.send(one, cue, script, "--wait")).toMatchObject({
      note: "went on",
      proposal: "merge",
      nativeId: one.nativeId
    })
    expect(project.heard(cue).filter((text) => text === one.title)).toHaveLength(1)
    expect(existsSync(outside)).toBe(false)
  }

  it("stops in the middle of a turn, ending its commands and no other session's", async () => {
    const gate = hold(done("undisturbed"))
    const other = await project.start("Bystander", [gate.step])
    const one = await project.start("Sleeper", [{ run: "sleep 3011", yieldMs: 250 }, { run: "sleep 3012" }])
    await expect.poll(() => running("sleep 3012").length).toBeGreaterThan(0)

    const stopped = await session("stop", one)
    expect(stopped).toMatchObject({ status: "asking", liveness: "offline", stopped: true })
    await expect.poll(() => running("sleep 301")).toEqual([])
    expect(await project.threadState(one)).toBe("notLoaded")
    expect(await session("stop", one)).toEqual(stopped)
    expect((await project.fails(["session", "send", one.id, "hello"])).tag).toBe("SessionStopped")
    gate.release()
    expect((await project.wait(other)).note).toBe("undisturbed")

    expect(await session("resume", one)).toMatchObject({ status: "asking", liveness: "online", stopped: false })
    await expectWhole(one)
  })

  it("ends the commands that outlived a killed server, at stop and at close, and no other session's", async () => {
    configure(project, { launchers: { open: { harness: "codex-headless", sandbox: "danger-full-access" } } })
    const leaving = (seconds) => {
      const script = [{ run: `setsid sleep ${seconds} >/dev/null 2>&1 </dev/null & sleep 0.2` }, done("left it")]
      return project.start(`Leave ${seconds}.`, script, "--launcher", "open", "--wait")
    }
    const [one, other] = [await leaving(3021), await leaving(3022)]
    const left = () => running("sleep 302").map(({ command }) => command.trim())
    await project.killServer()
    expect(left().sort()).toEqual(["sleep 3021", "sleep 3022"])

    await session("stop", one)
    expect(left()).toEqual(["sleep 3022"])
    await session("resume", other)
    await session("close", other)
    expect(left()).toEqual([])
  })

  it("resumes after Codex has unloaded the thread, stopped or not, and keeps the note", async () => {
    const one = await awaiting()
    await expect.poll(() => project.threadState(one)).toBe("notLoaded")
    expect((await session("resume", one)).note).toBe("the note")
    await expect.poll(() => project.threadState(one)).toBe("notLoaded")
    await session("stop", one)
    expect(await session("resume", one)).toMatchObject({ status: "awaiting", note: "the note", liveness: "online" })
    await expectWhole(one)
  })

  it("resumes everything after SIGKILL of the server, idle and mid-turn, and loses no steer", async () => {
    const gate = hold()
    const [idle, stopped, cut] = [await awaiting(), await awaiting(), await project.start("Cut job", [gate.step])]
    await session("stop", stopped)
    await gate.reached
    await project.send(cut, "Unread steer", [done("heard the steer")])
    await project.killServer()

    expect(await project.fails(["session", "send", idle.id, "hello"])).toMatchObject({
      tag: "SocketRefused",
      message: expect.stringContaining(`spex session resume ${idle.id.slice(0, 6)}`)
    })
    expect(await project.show(idle)).toMatchObject({ status: "awaiting", liveness: "online", server: "down" })
    expect(await project.show(cut)).toMatchObject({ status: "error", unread: 1 })

    const results = await project.json(["session", "resume", "--all"])
    expect(results.map(({ id }) => id)).toEqual(expect.arrayContaining([idle.id, cut.id]))
    expect((await project.show(stopped)).stopped).toBe(true)
    expect((await project.wait(cut)).note).toBe("heard the steer")
    expect(project.heard("Unread steer").filter((text) => text === "Unread steer")).toHaveLength(1)
    for (const one of [idle, cut]) await expectWhole(one)
  })

  it("starts again, or closes, when the server was killed before it wrote to the thread's new file", async () => {
    const [one, other] = [await awaiting(), await awaiting()]
    await project.killServer()
    for (const { id } of [one, other]) {
      const [file, nativeId] = [project.recordFile({ id }), crypto.randomUUID()]
      project.write(`${project.env.CODEX_HOME}/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${nativeId}.jsonl`, "")
      const stored = JSON.parse(readFileSync(file))
      const { turn, createdAt: at } = flat(stored.session)
      const outbox = [{ id, digest: "", state: "started", turnId: turn.id, at }]
      writeFileSync(
        file,
        JSON.stringify({
          ...stored,
          session: withFields(stored.session, {
            state: { standing: { kind: "failed", note: "cut off" } },
            agent: { nativeId, outbox }
          })
        })
      )
    }

    // This starts the server again, which must not get the slow git.
    await awaiting()
    // A slow git leaves Codex time to unload the new thread between the resume and its first message.
    const slow = `${project.root}/slow`
    project.write(`${slow}/git`, `#!/bin/sh\nsleep 3.5; exec ${await project.sh("command -v git")} "$@"\n`)
    await project.sh(
      `chmod +x ${slow}/git; PATH=${slow}:$PATH ${project.command} session resume ${one.id}; rm -r ${slow}`
    )
    const again = await project.wait(one)
    expect(again).toMatchObject({ status: "awaiting", note: "the note" })
    await expectWhole(again)
    expect((await session("close", other)).closed).toBe(true)
  })

  it("stops and closes a session whose saved conversation Codex can't read", async () => {
    const one = await awaiting()
    await project.killServer()
    const rollout = await project.sh(`find . -name '*${one.nativeId}.jsonl'`, project.env.CODEX_HOME)
    writeFileSync(`${project.env.CODEX_HOME}/${rollout}`, Buffer.alloc(100, 0xff))
    expect((await project.fails(["session", "resume", one.id])).message).toContain("valid UTF-8")
    expect((await session("stop", one)).liveness).toBe("offline")
    expect((await session("close", one)).closed).toBe(true)
  })

  it("takes two resumes at once, over a dead server, as one", async () => {
    const one = await awaiting()
    await session("stop", one)
    await project.killServer()
    expect(
      (await Promise.all([session("resume", one), session("resume", one)])).map(({ liveness }) => liveness)
    ).toEqual(["online", "online"])
    expect((await session("log", one)).filter(({ type }) => type === "resumed")).toHaveLength(1)
    expect(new Set(running("app-server").map(({ pid }) => pid)).size).toBe(2)
  })

  it("is wholly stopped or wholly online after SIGKILL of resume at any moment", async () => {
    const one = await awaiting()
    const resumeKilledAfter = async (ms) => {
      const child = spawn(process.execPath, [entry, "session", "resume", one.id], {
        cwd: project.repo,
        env: project.env,
        stdio: "ignore"
      })
      const timer = ms === null ? null : setTimeout(() => child.kill("SIGKILL"), ms)
      const began = performance.now()
      await once(child, "exit")
      clearTimeout(timer)
      return performance.now() - began
    }

    for (const cold of [false, true]) {
      const prepare = async () => {
        const stopped = await session("stop", one)
        if (cold) await project.killServer()
        return { stopped, log: await session("log", one) }
      }
      await prepare()
      const whole = await resumeKilledAfter(null)
      for (const part of cold ? [0.3, 0.5, 0.9] : [0.4, 0.55, 0.7, 0.8, 0.9, 0.95]) {
        const { stopped, log } = await prepare()
        await resumeKilledAfter(whole * part)
        const after = await project.show(one)
        if (after.stopped) expect([after, await session("log", one)]).toMatchObject([stopped, log])
        else expect((await session("log", one)).slice(log.length).map(({ type }) => type)).toEqual(["resumed"])

        const next = await project.spex(["session", "resume", one.id, "--json"])
        if (next.exitCode !== 0) expect(JSON.parse(next.stdout).error.tag).toBe("StalePending")
        expect((await session("resume", one)).liveness).toBe("online")
      }
    }
    await expectWhole(one)
  })

  it("goes on with a server whose npm wrapper alone was killed", async () => {
    const one = await awaiting()
    const { pid } = await project.json(["server", "status"])
    process.kill(pid, "SIGKILL")
    await expect.poll(() => running("app-server")).toHaveLength(1)
    await session("resume", one)
    await expectWhole(one)
    await project.json(["server", "stop"])
    expect(running("app-server")).toEqual([])
  })

  it("signals nothing when the receipt's PID belongs to another process", async () => {
    const one = await awaiting()
    await project.killServer()
    const stranger = spawn("sleep", ["60"], { detached: true })
    try {
      const { pid } = stranger
      writeFileSync(
        receiptFile(),
        JSON.stringify({ ...JSON.parse(readFileSync(receiptFile())), pid, group: pid, session: pid })
      )
      expect((await project.json(["server", "stop"])).stopped).toBe(false)
      expect((await session("resume", one)).server).toBe("up")
      await pause(100)
      expect(stranger.signalCode).toBeNull()
    } finally {
      stranger.kill()
    }
  })

  it("names a leftover server that holds the thread's writer lock", async () => {
    const one = await awaiting()
    await project.json(["server", "stop"])
    const leftover = spawn(codex, ["app-server"], { env: project.env, stdio: ["pipe", "pipe", "ignore"] })
    let replies = ""
    leftover.stdout.on("data", (data) => {
      replies += data
    })
    try {
      const send = (frame) => leftover.stdin.write(`${JSON.stringify(frame)}\n`)
      send({ id: 1, method: "initialize", params: { clientInfo: { name: "leftover", version: "0" } } })
      send({ method: "initialized" })
      send({
        id: 2,
        method: "thread/resume",
        params: { threadId: one.nativeId, excludeTurns: true, sandbox: "read-only" }
      })
      await expect.poll(() => replies).toContain('"id":2,"result"')
      expect(await project.fails(["session", "resume", one.id])).toMatchObject({
        tag: "ThreadLocked",
        message: expect.stringContaining("End that")
      })
    } finally {
      leftover.stdin.end()
      await once(leftover, "exit")
    }
    await session("resume", one)
    await expectWhole(one)
  })
})
