// Runs the real Claude Code with none of spex around it, and checks each field that spex reads. After an upgrade, a
// failure here names what has changed.

import { spawn } from "node:child_process"
import { once } from "node:events"
import { readdirSync, readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { Schema } from "effect"
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest"
import { Presence } from "../../src/harnesses/claude/home.ts"
import { Login } from "../../src/harnesses/claude/preflight.ts"
import * as protocol from "../../src/harnesses/claude/protocol.ts"
import { Questions, unreadableCommand } from "../../src/harnesses/claude/requests.ts"
import { makeReading } from "../../src/harnesses/claude/transcript.ts"
import { parseHook } from "../../src/harnesses/shared/claude-family.ts"
import { lineSplitter } from "../../src/layers/node/lines.ts"
import { isMountPoint } from "../../src/layers/node/mount-points.ts"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { claude, hold, openProject } from "../support/project.js"

const { outputLines, requestLine, responseLine, userLine } = protocol
const [conversation, first, steer, slow, early, late, failing] = Array.from({ length: 7 }, () => crypto.randomUUID())
const seen = { lines: [] }
let project

const until = (holds) => vi.waitUntil(holds, { timeout: 60_000 })

/** Decoding says which field is missing or has another type. */
const fits = (schema, value) => Schema.decodeUnknownSync(schema)(value)
const lines = (type, subtype) =>
  seen.lines.filter((line) => line.type === type && (!subtype || line.subtype === subtype))
const reply = (method) =>
  lines("control_response").find(({ response }) => response.request_id === method).response.response
const asked = (holds) => lines("control_request").find(({ request }) => holds(request))
const payloads = (event) => seen.payloads.filter(({ hook_event_name }) => hook_event_name === event)
const events = (event) => payloads(event).map((payload) => parseHook(JSON.stringify(payload)).right)

describeWith(claudeNeeds, "with its sandbox", () => {
  beforeAll(async () => {
    project = await openProject({ harness: "claude", init: false })
    const { root, home, repo, env, model } = project
    const note = [{ hooks: [{ type: "command", command: `cat >"$(mktemp ${root}/payload-XXXXXX)"` }] }]
    const hooks = ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "StopFailure"].map((event) => [
      event,
      note
    ])
    const settings = {
      hooks: Object.fromEntries(hooks),
      sandbox: { enabled: true, autoAllowBashIfSandboxed: true, excludedCommands: ["docker:*"] },
      permissions: { deny: ["Bash(curl:*)"] },
      env: { CLAUDE_CODE_MAX_RETRIES: "1" }
    }
    const flags = [
      "--session-id",
      conversation,
      "--permission-mode",
      "acceptEdits",
      "--permission-prompt-tool",
      "stdio"
    ]
    const agent = spawn(claude, [...protocol.streamFlags, ...flags, "--settings", JSON.stringify(settings)], {
      cwd: repo,
      env: { ...env, ...protocol.streamVariables },
      stdio: ["pipe", "pipe", "inherit"]
    })
    const write = (line) => agent.stdin.write(`${line}\n`)
    const take = (text) => {
      const line = JSON.parse(text)
      seen.lines.push(line)
      if (line.type === "control_request") write(responseLine(line.request_id, { behavior: "allow" }))
    }
    agent.stdout.on("data", lineSplitter(take))
    const idles = (times) => until(() => seen.lines.filter(({ state }) => state === "idle").length >= times)

    const child = hold({ run: "true", escalate: "The child's" })
    const lastReply = hold({ say: "That is all." })
    const options = ["Yes", "No"].map((label) => ({ label, description: label }))
    model.on("The first prompt", [{ run: "until [ -e go ]; do sleep 0.05; done" }])
    model.on("A steer", [
      { tool: "Write", input: { file_path: "a.txt", content: "a" } },
      {
        tool: "AskUserQuestion",
        input: { questions: [{ question: "Sure?", header: "Q", options, multiSelect: false }] }
      },
      { run: "for name in *; do echo $name; done" },
      { spawn: "The child's task", name: "Child" },
      { say: "Waiting." }
    ])
    model.on("The child's task", [child.step])
    model.on("A slow prompt", [lastReply.step])
    model.on("A failing prompt", [{ fail: { status: 429, type: "rate_limit_error", headers: { "retry-after": "0" } } }])

    for (const method of ["get_hooks_listing", "get_settings"]) write(requestLine(method))
    write(userLine({ id: first, text: "The first prompt" }, []))
    await until(() => isMountPoint(join(repo, ".bashrc")))
    seen.presence = JSON.parse(readFileSync(join(home, ".claude/sessions", `${agent.pid}.json`), "utf8"))
    seen.start = readFileSync(`/proc/${agent.pid}/stat`, "utf8").split(") ")[1].split(" ")[19]
    write(userLine({ id: steer, text: "A steer" }, []))
    await until(() => lines("command_lifecycle").some(({ command_uuid }) => command_uuid === steer))
    project.write(join(repo, "go"), "")
    await until(() => lines("result").length > 0)
    child.release()
    await idles(1)
    write(userLine({ id: slow, text: "A slow prompt" }, []))
    await lastReply.reached
    write(userLine({ id: early, text: "An early one" }, []))
    write(userLine({ id: late, text: "A late one" }, []))
    await until(() => lines("command_lifecycle").some(({ command_uuid }) => command_uuid === late))
    lastReply.release()
    await idles(2)
    write(userLine({ id: first, text: "A repeat of its id" }, []))
    write(userLine({ id: failing, text: "A failing prompt" }, []))
    await idles(3)
    await until(() =>
      readdirSync(root).some(
        (name) => name.startsWith("payload-") && readFileSync(join(root, name), "utf8").includes("StopFailure")
      )
    )
    write(requestLine("end_session"))
    await once(agent, "close")

    const files = readdirSync(root).flatMap((name) => (name.startsWith("payload-") ? [join(root, name)] : []))
    seen.payloads = files
      .sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs)
      .map((file) => JSON.parse(readFileSync(file, "utf8")))
    seen.transcript = readFileSync(seen.payloads[0].transcript_path, "utf8")
  })
  afterAll(() => project.close())

  describe("the installed Claude Code still has", () => {
    it.each([
      ["state", "system", "session_state_changed"],
      ["retry", "system", "api_retry"],
      ["lifecycle", "command_lifecycle"],
      ["assistant", "assistant"],
      ["request", "control_request"],
      ["response", "control_response"],
      ["result", "result"]
    ])("the fields of its %s line", (name, type, subtype) => {
      expect(lines(type, subtype).map((line) => fits(outputLines[name], line))).not.toEqual([])
    })

    it("state: idle only after the sub-agents have ended", () => {
      const order = seen.lines.filter(({ type, state }) => type === "result" || state === "idle")
      expect(order.slice(0, 3).map(({ type }) => type)).toEqual(["result", "result", "system"])
    })

    it("command_lifecycle: completed for each message, and no second run of a uuid", () => {
      const completed = lines("command_lifecycle").filter(({ state }) => state === "completed")
      expect(completed.map(({ command_uuid }) => command_uuid).sort()).toEqual([first, steer, slow, early, late].sort())
      expect(project.heard("A repeat of its id")).toEqual([])
    })

    it("is_error, terminal_reason, api_error_status and error, for a failed turn", () => {
      expect(lines("result").at(-1)).toMatchObject({
        is_error: true,
        terminal_reason: "api_error",
        api_error_status: 429
      })
      expect(lines("assistant").at(-1).error).toBe("rate_limit")
    })

    it("can_use_tool: agent_id, dangerouslyDisableSandbox, questions and decision_reason", () => {
      for (const line of lines("control_request")) fits(protocol.Asked, line)
      expect(asked(({ agent_id }) => agent_id).request.input).toMatchObject({
        command: "true",
        dangerouslyDisableSandbox: true
      })
      fits(Questions, asked(({ tool_name }) => tool_name === "AskUserQuestion").request.input)
      expect(unreadableCommand(asked(({ input }) => input.command?.startsWith("for ")))).toMatch(/^for /)
    })

    it("get_hooks_listing and get_settings", () => {
      expect(fits(protocol.HooksListing, reply("get_hooks_listing")).hooks).toHaveLength(5)
      expect(fits(protocol.SettingsInForce, reply("get_settings")).effective).toMatchObject({
        sandbox: { enabled: true, autoAllowBashIfSandboxed: true, excludedCommands: ["docker:*"] },
        permissions: { deny: ["Bash(curl:*)"] }
      })
    })

    it("hook payloads: prompt, file_path, agent_id, background_tasks and last_assistant_message", () => {
      expect(events("SessionStart")).toMatchObject([{ nativeId: conversation, cwd: project.repo, source: "startup" }])
      expect(events("UserPromptSubmit").map(({ text, isReport }) => isReport || text)).toEqual([
        "The first prompt",
        "A steer",
        true,
        "A slow prompt",
        "An early one\nA late one",
        "A failing prompt"
      ])
      expect(events("PreToolUse").flatMap(({ tool }) => tool.edits)).toEqual([expect.stringMatching(/a\.txt$/)])
      expect(events("PreToolUse").filter(({ subagentId }) => subagentId !== null)).toHaveLength(1)
      expect(events("Stop")).toMatchObject([
        { hasBusySubagents: true, text: "Waiting." },
        { hasBusySubagents: false },
        { hasBusySubagents: false, text: "That is all." },
        { hasBusySubagents: false }
      ])
      expect(payloads("Stop")[0].stop_hook_active).toBe(false)
      expect(events("StopFailure")[0].text).toContain("429")
    })

    it("a transcript with uuid, source_uuid, usage and each sub-agent's agentId and status", () => {
      expect(seen.transcript).toContain(`"uuid":"${first}"`)
      expect(seen.transcript).toContain(`"source_uuid":"${steer}"`)
      const reading = makeReading()
      for (const line of seen.transcript.split("\n")) reading.take(line)
      expect(reading.entries.flatMap(({ kind, text }) => (kind === "prompt" ? [text] : []))).toEqual([
        "The first prompt",
        "A steer",
        "A slow prompt",
        "An early one\nA late one",
        "A failing prompt"
      ])
      expect(reading.subagents()).toMatchObject([{ status: "success", childSessionId: expect.any(String) }])
      expect(reading.fault()).toContain("429")
      expect(reading.usage()).toEqual({ inputTokens: 900, outputTokens: 90, totalTokens: 990, cachedTokens: 0 })
    })

    it("mergedSendUuids, for messages that waited together", () => {
      expect(seen.transcript).toContain(`"uuid":"${late}"`)
      expect(seen.transcript).toContain(`"mergedSendUuids":["${early}"]`)
    })

    it("a file for each running process, with sessionId, procStart and status", () => {
      expect(fits(Presence, seen.presence)).toMatchObject({
        sessionId: conversation,
        procStart: seen.start,
        status: "busy",
        statusUpdatedAt: expect.any(Number)
      })
    })

    it("auth status: loggedIn and configDirectory", async () => {
      const { stdout } = await project.exec([claude, "auth", "status"])
      expect(fits(Login, JSON.parse(stdout))).toMatchObject({
        loggedIn: true,
        configDirectory: join(project.home, ".claude")
      })
    })
  })
})
