// What only the real agents can show of the faults that a night meets.

import { chmodSync, cpSync, existsSync, readFileSync, rmSync } from "node:fs"
import { dirname } from "node:path"
import { Effect } from "effect"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { claudeHeadless } from "../../src/harnesses/claude/row.ts"
import { Strays } from "../../src/services/index.ts"
import { configure } from "../support/landing.js"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { commit, done, entry, hold, openProject } from "../support/project.js"
import { killSupervisor, storedRecord, supervisorPid } from "../support/supervisor.js"

const noteText = 'Renamed `oldName` to `$newName`; it\'s "done".\n\n- ran `npm test`'
const asTaught = { spex: `session done --note-file - <<'END_OF_NOTE'\n${noteText}\nEND_OF_NOTE` }
const retry = { attempts: 2, delaySeconds: 3600 }

const onAgent = (options, suite) => () => {
  const scene = {}
  beforeAll(async () => {
    scene.project = await openProject(options)
    configure(scene.project, { retry })
  })
  afterAll(() => scene.project.close())
  scene.failureOf = async (prompt, script) => {
    const session = await scene.project.start(prompt, script)
    await expect.poll(() => storedRecord(scene.project, session).failure).not.toBeNull()
    const { failure } = storedRecord(scene.project, session)
    await scene.project.json(["session", "stop", session.id])
    return failure
  }

  it("keeps a note with code spans that is given as it was taught, and counts no cached token towards a limit", async () => {
    const { project } = scene
    project.model.settings.cachedTokens = 50_000
    const steps = [...Array(5).fill({ run: "true" }), asTaught]
    const session = await project.start("Cached job", steps, "--max-tokens", "200000", "--wait")
    project.model.settings.cachedTokens = 0
    expect(session).toMatchObject({ status: "awaiting", note: noteText })
    expect((await project.show(session)).usage).toMatchObject({ totalTokens: 350_770, cachedTokens: 350_000 })
  })
  suite(scene)
}

describe(
  "Codex",
  onAgent({ codexSettings: "model_context_window = 100000" }, (scene) => {
    it("waits for a workspace's limit, whose message has no time", async () => {
      const seconds = Math.floor(Date.now() / 1000) + 7200
      const headers = {
        "x-codex-primary-used-percent": "100",
        "x-codex-primary-reset-at": String(seconds),
        "x-codex-rate-limit-reached-type": "workspace_member_usage_limit_reached"
      }
      const failure = await scene.failureOf("Capped job", [
        { fail: { status: 429, type: "usage_limit_reached", headers } }
      ])
      expect(failure).toMatchObject({ kind: "quota", retryAt: new Date(seconds * 1000).toISOString() })
    })

    it("compacts a full context in one retry, and keeps its totals", async () => {
      const { project } = scene
      const full = { type: "response.failed", response: { id: "full", error: { code: "context_length_exceeded" } } }
      project.model.on("CONTEXT CHECKPOINT", [{ say: "A summary." }])
      project.model.on("was cut short", [done("Compacted.")])
      const session = await project.start("Full job", [{ run: "true" }, { events: [full] }], "--wait")
      expect(await project.show(session)).toMatchObject({
        note: "Compacted.",
        usage: { inputTokens: 400, totalTokens: 440 }
      })
    })

    it("goes on with the queue when spex is installed elsewhere under its supervisor, which holds off sleep", async () => {
      const { project } = scene
      await expect.poll(() => supervisorPid(project)).toBeNull()
      const [old, held] = [`${project.root}/old/dist`, `${project.root}/held`]
      cpSync(dirname(entry), old, { recursive: true })
      project.write(`${project.root}/no-claude/systemd-inhibit`, `#!/bin/sh\necho "$1" > ${held}\nshift 3\nexec "$@"\n`)
      chmodSync(`${project.root}/no-claude/systemd-inhibit`, 0o755)
      configure(project, { maxActive: 1 })
      const gate = hold(done("First."))
      project.model.on("Earlier job", [gate.step])
      project.model.on("Later job", [done("Second.")])
      const queue = async (prompt) =>
        JSON.parse(await project.sh(`${process.execPath} ${old}/spex.cjs --json session new '${prompt}'`))
      const [, later] = [await queue("Earlier job"), await queue("Later job")]
      await expect.poll(() => existsSync(held) && readFileSync(held, "utf8")).toBe("--what=idle\n")
      rmSync(old, { recursive: true })
      await project.json(["init"])
      gate.release()
      await expect.poll(() => storedRecord(project, later).note).toBe("Second.")
    })

    it("leaves no process once every session is closed", async () => {
      const { project } = scene
      await project.json([
        "session",
        "close",
        ...(await project.json(["session", "ls"])).map(({ id }) => id),
        "--force"
      ])
      await expect.poll(() => project.processes()).toEqual([])
    })
  })
)

describeWith(
  claudeNeeds,
  "Claude Code",
  onAgent({ harness: "claude" }, (scene) => {
    it("is not sent again what its model's safeguards refused", async () => {
      const message = {
        id: "m",
        type: "message",
        role: "assistant",
        content: [],
        usage: { input_tokens: 1, output_tokens: 1 }
      }
      const events = [
        { type: "message_start", message },
        { type: "message_delta", delta: { stop_reason: "refusal" }, usage: { output_tokens: 1 } },
        { type: "message_stop" }
      ]
      expect(await scene.failureOf("Refused job", Array(4).fill({ events }))).toMatchObject({
        kind: "other",
        retryAt: null
      })
    })

    it("is retried after a limit that it met while compacting", async () => {
      scene.project.model.on("create a detailed summary", [{ fail: { status: 429, type: "rate_limit_error" } }])
      const message = "prompt is too long: 250000 tokens > 200000 maximum"
      const steps = [
        ...Array(3).fill({ run: "true" }),
        { fail: { status: 400, type: "invalid_request_error", message } }
      ]
      expect(await scene.failureOf("Long job", steps)).toMatchObject({ kind: "rateLimit", retries: 1 })
    })

    it("is told that its turn's end would kill a command in the background", async () => {
      const { project } = scene
      project.model.on("still running in the background", [done("Waited.")])
      const background = { tool: "Bash", input: { command: "sleep 30", run_in_background: true } }
      expect((await project.start("Patient job", [background, { say: "Waiting." }], "--wait")).note).toBe("Waited.")
    })

    it("runs a loop with nobody asked, unless the loop has what one of the user's rules denies", async () => {
      const { project } = scene
      project.write(
        `${project.repo}/.claude/settings.local.json`,
        JSON.stringify({ permissions: { deny: ["Bash(git push:*)"] } })
      )
      const loop = (body) => ({ run: `for n in $(seq 2); do ${body}; done` })
      const harmless = await project.start("Looping job", [loop("echo $n"), commit("a.txt"), done("Looped.")], "--wait")
      expect(harmless.note).toBe("Looped.")
      const pushing = await project.start("Pushing job", [loop("$(echo git) push $n")], "--wait")
      expect(pushing.phase).toMatchObject({ name: "asking", cause: "approval" })
      await project.json(["session", "stop", pushing.id])
    })

    it("is stopped after its keeper is killed, where no process can be found by its environment", async () => {
      const { project } = scene
      const gate = hold()
      const session = await project.start("Orphaned job", [gate.step])
      await gate.reached
      await killSupervisor(project)
      process.kill(storedRecord(project, session).process.pid, "SIGKILL")
      const blind = { carrying: () => Effect.succeed([]) }
      await project.live(
        Effect.provideService(
          claudeHeadless.driver.release(JSON.parse(readFileSync(project.recordFile(session))).session),
          Strays,
          blind
        )
      )
      expect(project.processes().filter(({ command }) => command.includes(session.nativeId))).toEqual([])
      gate.release()
    })
  })
)
