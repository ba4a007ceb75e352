// What keeps one task's trouble from stopping the others, up to the end of its turn.

import { describe, expect } from "@effect/vitest"
import { Duration, Effect, Fiber } from "effect"
import { showSession } from "../../src/programs/observe/sessions.ts"
import { mendAll } from "../../src/programs/records/damage.ts"
import { approve } from "../../src/programs/session/approvals.ts"
import { close } from "../../src/programs/session/close.ts"
import { deliver } from "../../src/programs/session/deliver.ts"
import { interrupt } from "../../src/programs/session/interrupt.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { resume } from "../../src/programs/session/resume.ts"
import { stopServer } from "../../src/programs/session/server.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { settle, supervised } from "../support/fake-supervisor.js"
import { finished, hurry } from "../support/fakes.js"

describe("a setup", () => {
  const config = { setup: "install", maxActive: 1, checkMinutes: 5 }

  /** The second of three tasks has the slot, and its setup goes as `second` says. */
  const queuedThree = function* ({ world, agent, start }, second) {
    const ids = [yield* start("one"), yield* start("two"), yield* start("three")]
    world.shell = () => (world.shellCommands.length === 2 ? second : Effect.succeed({ exitCode: 0 }))
    yield* agent(ids[0]).finish(finished("done"))
    yield* settle
    return ids.slice(1)
  }

  supervised("that never ends reads preparing, and is cut off", config, function* (scene) {
    const [hung, next] = yield* queuedThree(scene, Effect.never)
    expect(yield* showSession(hung)).toMatchObject({ status: "active", phase: { name: "preparing" }, waitingFor: null })
    yield* scene.pass("5 minutes")
    expect(scene.record(hung)).toMatchObject({ status: "error", note: expect.stringContaining("limit of 5 minutes") })
    expect(scene.record(next).phase.name).toBe("working")
  })

  supervised("is called off by stop, and run again after resume", config, function* (scene) {
    const [hung, next] = yield* queuedThree(scene, Effect.never)
    expect(yield* hurry(stop(hung))).toMatchObject({ status: "queued", waitingFor: { kind: "resume" } })
    yield* settle
    expect(scene.world.git.worktrees.has(scene.record(hung).worktree)).toBe(false)
    yield* resume(hung)
    yield* scene.agent(next).finish(finished("done"))
    yield* settle
    expect(scene.heard(hung)).toEqual(["two"])
  })

  supervised("is called off by close", config, function* (scene) {
    const [hung, next] = yield* queuedThree(scene, Effect.never)
    yield* hurry(close(hung, false))
    yield* settle
    expect([scene.world.store.entries.has(hung), scene.record(next).status]).toEqual([false, "active"])
  })

  supervised("of a person's own new is called off by stop, and the prompt is kept", config, function* (scene) {
    const { world, heard } = scene
    world.shell = () => Effect.never
    const launching = yield* Effect.fork(Effect.flip(launch({ prompt: "task" })))
    yield* settle
    const [id] = world.store.entries.keys()
    yield* hurry(stop(id))
    expect((yield* Fiber.join(launching))._tag).toBe("CalledOff")
    world.shell = () => Effect.succeed({ exitCode: 0 })
    yield* resume(id)
    yield* settle
    expect(heard(id)).toEqual(["task"])
  })

  supervised("whose download fails is run again, with no retry configured", config, function* (scene) {
    const [id, next] = yield* queuedThree(scene, Effect.succeed({ exitCode: 1, output: " ERR_PNPM_FETCH_503  GET x" }))
    expect(scene.record(id).phase.waitingFor.kind).toBe("retry")
    yield* scene.agent(next).finish(finished("done"))
    yield* scene.pass("5 seconds")
    expect(scene.heard(id)).toEqual(["two"])
  })
})

describe("a turn that waits for an approval", () => {
  const ask = ({ world, agent, record }, id) =>
    Effect.gen(function* () {
      const rest = { kind: "command", reason: null, cwd: null, mentions: [], terms: [] }
      world.server.requests.push({ key: id, subject: "curl x", threadId: record(id).nativeId, ...rest })
      yield* agent(id).hook("PermissionRequest", { tool_name: "Bash", tool_input: { command: "curl x" } })
      yield* settle
    })

  supervised("gives up its slot, until ten of them pause the queue", { maxActive: 1 }, function* (scene) {
    const { world, record, start, pass } = scene
    const ids = yield* Effect.forEach(Array.from({ length: 11 }), (_, n) => start(`task ${n}`))
    for (const id of ids.slice(0, 10)) yield* ask(scene, id)
    expect((yield* showSession(ids[10])).waitingFor).toEqual({
      kind: "pause",
      reason: expect.stringContaining("10 turns")
    })
    // Waiting for a person is neither a stall, nor a reason to keep the machine awake.
    yield* pass("40 minutes")
    expect([record(ids[0]).phase, world.supervisor.holdsOffSleep]).toEqual([
      { name: "asking", cause: "approval" },
      false
    ])
    yield* approve(ids[0])
    yield* scene.agent(ids[0]).finish(finished("done"))
    yield* settle
    expect(record(ids[10]).status).toBe("active")
  })
})

describe("a turn that shows no sign of life", () => {
  for (const launcher of ["codex-headless", "claude-headless"]) {
    supervised(
      `is interrupted and told why once, and then asks, on ${launcher}`,
      { stallMinutes: 1 },
      function* (scene) {
        const { world, record, start, pass, events } = scene
        const id = yield* start("task", { launcher })
        yield* pass("55 seconds")
        expect(events(id, "message")).toHaveLength(1)
        yield* pass("20 seconds")
        expect(events(id, "message")[1]).toMatchObject({
          by: "spex",
          text: expect.stringContaining("no sign of life for 1 minute")
        })
        expect([record(id).status, world.notifications]).toEqual(["active", []])
        yield* pass("75 seconds")
        expect(world.notifications).toMatchObject([{ status: "asking", phase: { cause: "stalled" } }])
        expect(events(id, "message")).toHaveLength(2)
      }
    )
  }

  supervised("is not one that keeps working", { stallMinutes: 1 }, function* ({ agent, record, start, pass }) {
    const id = yield* start("task")
    for (let step = 0; step < 6; step++) {
      ;(yield* agent(id).thread).saved.push({ id: `step ${step}`, text: "" })
      yield* pass("45 seconds")
    }
    expect(record(id)).toMatchObject({ status: "active", stall: null })
  })
})

supervised("the machine's sleep counts towards no limit", { maxMinutes: 60, stallMinutes: 90 }, function* (scene) {
  const { record, start, pass, sleepFor } = scene
  const id = yield* start("task")
  yield* pass("10 minutes")
  sleepFor(2 * 3600_000)
  yield* pass("45 minutes")
  expect(record(id).status).toBe("active")
  yield* pass("6 minutes")
  expect(record(id)).toMatchObject({ phase: { cause: "limit" }, note: expect.stringContaining("60 minutes") })
})

describe("an agent with a process for each turn", () => {
  const retry = { attempts: 2, delaySeconds: 10 }
  const claude = { launcher: "claude-headless" }

  supervised(
    "is continued in a new one after a crash, and its work lands",
    { retry, check: "test" },
    function* (scene) {
      const { world, agent, record, start, pass, propose } = scene
      const id = yield* start("task", { ...claude, finish: "land" })
      yield* (yield* agent(id).process).crash
      yield* pass("2 seconds")
      expect(record(id)).toMatchObject({ status: "queued", failure: { kind: "agentDied" } })
      yield* pass("10 seconds")
      yield* deliver(id, "and a test").pipe(hurry)
      yield* propose(id, { a: "good" })
      yield* pass("2 seconds")
      expect(record(id)).toMatchObject({ phase: { name: "landed" }, outbox: [] })
      expect([...world.processes.table.values()].map(({ name }) => name)).toEqual(["node"])
    }
  )

  supervised("is said to be killed if its keeper dies before the prompt", {}, function* ({ world }) {
    world.programs.set("claude", { ...world.programs.get("claude"), host: () => Effect.interrupt })
    expect((yield* hurry(Effect.flip(launch({ prompt: "task", ...claude }))))._tag).toBe("AgentKilled")
  })

  supervised("is said to be silent if its keeper never takes an interrupt", {}, function* ({ world, start }) {
    const id = yield* start("task", claude)
    world.fileWatchers.clear()
    // Two minutes of looking every few milliseconds would take the test's clock most of a real one.
    const clock = yield* Effect.clock
    const coarse = Object.assign(Object.create(clock), {
      sleep: (time) => clock.sleep(Duration.max(time, "5 seconds"))
    })
    const refusal = yield* hurry(Effect.withClock(Effect.flip(interrupt(id)), coarse), 5000)
    expect(refusal._tag).toBe("AgentSilent")
  })

  supervised("has its queue halted by server stop, which says so", { retry }, function* ({ agent, start, pass }) {
    const id = yield* start("task", claude)
    yield* (yield* agent(id).process).crash
    yield* pass("2 seconds")
    expect(yield* stopServer).toMatchObject({ stopped: false, supervisorStopped: true })
    expect((yield* showSession(id)).waitingFor).toEqual({ kind: "halted" })
  })
})

supervised("the server ends with the last session that it has", {}, function* ({ world, start }) {
  const [first, second] = [yield* start("first"), yield* start("second")]
  yield* hurry(close(first, true))
  expect(world.server.receipt).not.toBeNull()
  yield* hurry(close(second, true))
  expect(world.server.receipt).toBeNull()
})

supervised("a rebuilt record keeps its limits and its finish", { check: "test" }, function* ({ world, record, start }) {
  const id = yield* start("task", { finish: "land", maxMinutes: 5, maxTokens: 900 })
  world.store.corrupt.add(id)
  yield* hurry(mendAll)
  expect(record(id)).toMatchObject({ finish: "land", maxMinutes: 5, maxTokens: 900, pinned: { check: "test" } })
})

supervised("a blank check is refused", { check: " " }, function* () {
  expect((yield* Effect.flip(launch({ prompt: "task", finish: "land" }))).message).toMatch(/"check".*blank/)
})

supervised(
  "a worker is told the check, and that nobody watches only if that is so",
  { check: "make test" },
  function* (scene) {
    const told = (id) => Effect.map(scene.agent(id).thread, ({ settings }) => settings.developerInstructions)
    const [byDay, byNight] = [
      yield* told(yield* scene.start("a")),
      yield* told(yield* scene.start("b", { finish: "land" }))
    ]
    expect(byDay).toMatch(/`make test`.*in the background.*--note-file - <<'END_OF_NOTE'/s)
    expect([byDay, byNight].map((text) => text.includes("Nobody is watching"))).toEqual([false, true])
  }
)
