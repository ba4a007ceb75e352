import { describe, expect, it } from "@effect/vitest"
import { Effect, Either, TestClock } from "effect"
import { runFolder } from "../../src/domain/state-paths.ts"
import { registry } from "../../src/harnesses/registry.ts"
import { packPrompt } from "../../src/harnesses/zcode/prompt.ts"
import { zcode } from "../../src/harnesses/zcode/row.ts"
import { withoutPlugin, withPlugin } from "../../src/harnesses/zcode/user-config.ts"
import { fakeProject } from "../../src/layers/fake/surroundings.ts"
import { handleHook } from "../../src/programs/hooks/handle.ts"
import { children } from "../../src/programs/observe/children.ts"
import { listSessions, showSession } from "../../src/programs/observe/sessions.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { SessionStore } from "../../src/services/index.ts"
import { hurry, withFakes } from "../support/fakes.js"
import { flat } from "../support/record.js"

const hook = (session_id, hook_event_name, fields = {}, launchedAs = null) =>
  handleHook({
    surface: "zcode",
    payload: JSON.stringify({ session_id, hook_event_name, cwd: "/repo", ...fields }),
    launchedAs
  })

const launched = Effect.gen(function* () {
  yield* zcode.surface.trust(["zcode"])
  const { id } = yield* hurry(launch({ prompt: "task", launcher: "zcode" }))
  yield* hook("S", "SessionStart", { source: "startup" }, id)
  const session = yield* (yield* SessionStore).read(id)
  return { ...session, ...flat(session) }
})

const stored =
  (...items) =>
  () => ({ running: [], ended: { items } })
const lost = { childSessionId: "C", toolCallId: "T", subagentType: "general", title: "Look", status: "lost" }

it("is one headless, one-shot row", () => {
  expect(registry.rows.filter(({ surface }) => surface === zcode.surface)).toMatchObject([
    { id: "zcode", headless: true, launchOneShot: true }
  ])
})

describe("the two tiers", () => {
  it.effect(
    "never resumes a live run, and never connects for a gate",
    withFakes(function* ({ world, runs }) {
      const { id } = yield* launched
      expect(yield* hook("S", "Stop")).toContain("block")
      expect(world.calls).not.toContain("eventPlane.connect")
      runs.methods.set("session/subagents", stored(lost))
      expect(yield* children(id)).toMatchObject({ tier: "rich", rows: [{ childSessionId: "C", status: "running" }] })
      expect(world.calls).not.toContain("v4/conversation/rowsRange")
    })
  )

  it.effect(
    "says so when the replay can't be read, and still gives what is known",
    withFakes(function* ({ runs }) {
      const { id } = yield* hurry(stop((yield* launched).id))
      runs.methods.set("session/subagents", stored(lost))
      runs.methods.set("v4/conversation/rowsRange", () => ({ rows: [{ kind: "subagent", rowId: 1 }], hasMore: false }))
      const reason = expect.stringContaining("rowsRange")
      expect(yield* children(id)).toMatchObject({ tier: "floor", reason, rows: [{ status: "cancelled" }] })
    })
  )

  it.effect(
    "pages back to a child that only the replay knows",
    withFakes(function* ({ runs }) {
      const { id } = yield* hurry(stop((yield* launched).id))
      const row = { kind: "subagent", subagentType: "general", status: "success", summaryText: "Early" }
      runs.methods.set("session/subagents", stored())
      runs.methods.set("v4/conversation/rowsRange", ({ beforeRowId }) =>
        beforeRowId === 7
          ? { rows: [{ ...row, rowId: 1 }], hasMore: false }
          : { rows: [{ kind: "toolCall", rowId: 7 }], hasMore: true }
      )
      expect((yield* children(id)).rows).toEqual([row])
    })
  )

  it.effect(
    "falls back on the saved stream when z-code is gone, taking only the run's own children",
    withFakes(function* ({ world }) {
      const { id } = yield* launched
      const event = (sessionId, payload) =>
        JSON.stringify({ type: "session.updated", eventId: "e", sessionId, timestamp: 5, payload })
      const lines = [
        "not JSON",
        event("S", { agentId: "a", childSessionId: "C", status: "running", description: "Look" }),
        event("S", { taskId: "t", childSessionId: "C", status: "completed" }),
        event("other", { agentId: "b", childSessionId: "D", status: "running" })
      ]
      world.files.set(`${runFolder(fakeProject.stateDir, id)}/stream.jsonl`, `${lines.join("\n")}\n`)
      world.processes.missingCommands.add("zcode")
      const reason = expect.stringContaining('"zcode" was not found')
      expect(yield* children(id)).toMatchObject({
        tier: "floor",
        reason,
        rows: [{ summaryText: "Look", status: "running" }]
      })
    })
  )
})

describe("whose hook it is", () => {
  it.effect(
    "adopts a second conversation that inherits a run's variables, and leaves the run its own",
    withFakes(function* () {
      const { id } = yield* launched
      yield* hook("nested", "UserPromptSubmit", { prompt: "inner" }, id)
      expect((yield* listSessions()).sessions.map(({ nativeId, origin }) => [nativeId, origin])).toEqual([
        ["S", "dispatched"],
        ["nested", "self-started"]
      ])
    })
  )

  it.effect(
    "teaches a reopened conversation, but adopts it only once it is prompted",
    withFakes(function* () {
      expect(yield* hook("old", "SessionStart", { source: "resume" })).toContain("governed by spex")
      expect((yield* listSessions({ all: true })).sessions).toEqual([])
      yield* hook("old", "UserPromptSubmit", { prompt: "go on" })
      expect((yield* listSessions()).sessions).toMatchObject([{ title: "go on", status: "active" }])
    })
  )

  it.effect(
    "drops a finished self-started session from the listing after an hour, and no other",
    withFakes(function* ({ world }) {
      const { id } = yield* hurry(stop((yield* launched).id))
      yield* hook("done", "Stop", { stop_hook_active: true })
      yield* hook("busy", "UserPromptSubmit", { prompt: "work" })
      const listed = Effect.map(listSessions(), ({ sessions }) => sessions.map(({ nativeId }) => nativeId))
      expect(yield* listed).toEqual(["S", "done", "busy"])
      yield* TestClock.adjust("61 minutes")
      expect(yield* listed).toEqual(["S", "busy"])
      world.calls.length = 0
      yield* hook("new", "UserPromptSubmit", { prompt: "more" })
      expect(world.calls).not.toContain("store.ids")
      expect((yield* showSession(id)).stopped).toBe(true)
    })
  )
})

it.effect(
  "stops only the strays of its own run",
  withFakes(function* ({ world, runs }) {
    const { id, process } = yield* launched
    const [own, foreign] = [world.processes.start("sleep"), world.processes.start("sleep")]
    const { run } = JSON.parse(world.files.get(`${runFolder(fakeProject.stateDir, id)}/zcode/owner.json`))
    runs.strays.set(run, [own]).set("another", [foreign])
    yield* hurry(stop(id))
    expect(world.processes.signalled).toEqual([process.pid, own.pid])
  })
)

it.for([
  ["one long line", "😀".repeat(200_001)],
  ["many short lines", "x\r\n\n".repeat(50_000)]
])("cuts a prompt of %s into parts that z-code attaches whole", ([, prompt]) => {
  const { parts } = packPrompt(prompt)
  expect(parts.join("") === prompt).toBe(true)
  for (const part of parts) {
    expect([part.isWellFormed(), part.length <= 37_500, part.split("\n").length <= 2000]).toEqual([true, true, true])
  }
})

it.for([null, "", " \n", "{}", "{ }\r\n", '{"plugins":{}}', '{"plugins":{"dirs":["/a"]},"hooks":{"events":{}}}'])(
  "gives the user's configuration %j back as it was",
  (original) => {
    const { text, undo } = Either.getOrThrow(withPlugin("f", original, { name: "n", folder: "/p" }, null))
    expect(JSON.parse(text).plugins.dirs.at(-1)).toBe("/p")
    expect(Either.getOrThrow(withoutPlugin("f", text, "/p", undo))).toBe(original)
  }
)
