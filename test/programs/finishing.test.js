// What the supervisor does with a merge proposal, and whose fault it takes a failure to be.

import { describe, expect } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { merge } from "../../src/programs/landing/merge.ts"
import { listSessions, showSession } from "../../src/programs/observe/sessions.ts"
import { report } from "../../src/programs/schedule/report.ts"
import { retry, retryAll } from "../../src/programs/schedule/retry.ts"
import { close } from "../../src/programs/session/close.ts"
import { deliver } from "../../src/programs/session/deliver.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { settle, supervised } from "../support/fake-supervisor.js"
import { finished, hurry } from "../support/fakes.js"

const config = { check: "test", checkMinutes: 10 }
const land = { finish: "land" }
const [passes, fails] = [{ exitCode: 0 }, { exitCode: 1, output: "1 test failed" }]

/** The check fails wherever a file says "bad". */
const failOnBad = (world) => {
  world.shell = (_, files) => Effect.succeed(Object.values(files).includes("bad") ? fails : passes)
}
const onMain = ({ git }) => git.filesAt(git.main)

describe("a check that fails", () => {
  supervised(
    "twice where the base passes goes back three times, and then keeps the worker's note",
    config,
    function* (scene) {
      const { world, record, heard, start, propose, events, pass } = scene
      failOnBad(world)
      const id = yield* start("task", land)
      for (const round of [1, 2, 3, 4]) {
        yield* propose(id, { a: "bad", round: `${round}` })
        yield* pass("2 seconds")
      }
      expect(heard(id).filter((text) => text.includes("did not land"))).toHaveLength(3)
      expect(events(id, "message").map(({ by }) => by)).toEqual(["user", "spex", "spex", "spex"])
      // Each proposal is run twice, and the base once.
      expect(world.shellCommands).toHaveLength(9)
      expect(yield* showSession(id)).toMatchObject({
        status: "asking",
        phase: { name: "asking", cause: "cannotLand" },
        note: expect.stringMatching(/3 times.*1 test failed.*Wrote a,round\.$/s),
        declaration: { proposal: "merge", note: "Wrote a,round." },
        check: { passed: false }
      })
      expect([world.notifications.length, yield* retryAll]).toEqual([1, []])

      world.shell = () => Effect.succeed(passes)
      yield* retry(id)
      yield* settle
      expect(record(id)).toMatchObject({ phase: { name: "landed" }, status: "awaiting", note: "Wrote a,round." })
    }
  )

  supervised("once lands, and the report names the flake", config, function* ({ world, start, propose, heard }) {
    world.shell = () => Effect.succeed(world.shellCommands.length === 1 ? fails : passes)
    const id = yield* start("task", land)
    yield* propose(id, { a: "good" })
    yield* settle
    const { landed } = yield* report()
    expect(landed).toMatchObject([
      { id, check: { passed: true }, flakes: [{ command: "test", output: "1 test failed" }] }
    ])
    expect(heard(id)).toEqual(["task"])
  })

  supervised("by never ending is cut off, and the next work lands", config, function* (scene) {
    const { world, record, heard, start, propose, pass } = scene
    world.shell = (_, files) => (files.hangs ? Effect.never : Effect.succeed(passes))
    const [hanging, next] = [yield* start("hangs", land), yield* start("next", land)]
    yield* propose(hanging, { hangs: "yes" })
    yield* settle
    yield* propose(next, { a: "good" })
    yield* pass("19 minutes")
    expect([hanging, next].map((id) => record(id).phase.name)).toEqual(["checking", "inLine"])
    expect(world.supervisor.holdsOffSleep).toBe(true)
    yield* pass("61 seconds")
    expect(heard(hanging)[1]).toContain('"test" was cut off at the limit of 10 minutes')
    expect(record(next).phase.name).toBe("landed")
  })

  supervised("for want of a download is tried again, and nobody is blamed", config, function* (scene) {
    const { world, record, heard, start, propose, pass } = scene
    world.shell = () => Effect.succeed({ exitCode: 1, output: "npm error code E503" })
    const id = yield* start("task", land)
    yield* propose(id, { a: "good" })
    yield* pass("1 minute")
    expect(record(id).phase).toMatchObject({
      name: "inLine",
      waitingFor: { kind: "retry", reason: expect.stringContaining("E503") }
    })
    world.shell = () => Effect.succeed(passes)
    yield* pass("3 minutes")
    expect([record(id).phase.name, heard(id)]).toEqual(["landed", ["task"]])
  })
})

describe("a base that fails", () => {
  const fiveWaiting = function* ({ world, start, propose, pass, record, heard }) {
    failOnBad(world)
    world.git.commitOnMain({ broken: "bad" })
    const ids = yield* Effect.forEach([1, 2, 3, 4, 5], (n) => start(`task ${n}`, land))
    for (const id of ids) yield* propose(id, { [id]: "good" })
    yield* pass("10 seconds")
    expect(ids.map((id) => [record(id).phase.waitingFor, heard(id).length])).toEqual(
      Array(5).fill([{ kind: "base", commit: world.git.main }, 1])
    )
    expect(world.notifications).toMatchObject([{ waitingFor: { kind: "base" } }])
    expect(world.supervisor).toMatchObject({ state: "dormant", holdsOffSleep: false })
    expect((yield* report()).failingBases).toEqual([
      { base: "main", commit: world.git.main, command: "test", ...fails }
    ])
    return ids
  }
  const expectLanded = ({ record }, ids) =>
    expect(ids.map((id) => record(id).phase.name)).toEqual(ids.map(() => "landed"))

  supervised("sends nobody back, and the work that mends it frees the rest", config, function* (scene) {
    const ids = yield* fiveWaiting(scene)
    const mender = yield* scene.start("mend", land)
    yield* scene.propose(mender, { broken: "mended" })
    yield* scene.pass("5 seconds")
    expectLanded(scene, [mender, ...ids])
  })

  supervised("is seen to be mended by hand at the next command", config, function* (scene) {
    const ids = yield* fiveWaiting(scene)
    scene.world.git.commitOnMain({ broken: "mended" })
    yield* listSessions()
    yield* scene.pass("5 seconds")
    expectLanded(scene, ids)
  })

  supervised("is checked again by retry --all", config, function* (scene) {
    const ids = yield* fiveWaiting(scene)
    scene.world.shell = () => Effect.succeed(passes)
    expect(yield* retryAll).toHaveLength(5)
    yield* scene.pass("5 seconds")
    expectLanded(scene, ids)
  })
})

describe("the surroundings", () => {
  supervised("are waited out while the user rebases, with no check run", config, function* (scene) {
    const { world, record, start, propose, pass } = scene
    const id = yield* start("task", land)
    world.git.busy = "has a rebase in progress"
    yield* propose(id, { a: "good" })
    yield* pass("15 seconds")
    expect([record(id).status, world.shellCommands, world.notifications]).toEqual(["awaiting", [], []])
    world.git.busy = null
    yield* pass("20 seconds")
    expect(world.notifications).toMatchObject([{ phase: { name: "landed" }, note: "Wrote a." }])
  })

  supervised("that lock the checkout just after the check cost no second check", config, function* (scene) {
    const { world, record, start, propose, pass } = scene
    world.before("processes.shell", () => Effect.sync(() => Object.assign(world.git, { busy: "is locked" })))
    const id = yield* start("task", land)
    yield* propose(id, { a: "good" })
    yield* pass("15 seconds")
    expect(record(id).phase.name).toBe("landing")
    world.git.busy = null
    yield* pass("3 seconds")
    expect([record(id).phase.name, world.shellCommands.length]).toEqual(["landed", 1])
  })

  supervised("that stay down need a person in the end, who is given the cause", config, function* (scene) {
    const { world, record, start, propose, pass } = scene
    const id = yield* start("task", { finish: "pr" })
    world.remote.isDown = true
    yield* propose(id, { a: "good" })
    yield* pass("20 minutes")
    expect(record(id).phase.name).toBe("inLine")
    yield* pass("15 minutes")
    expect(world.notifications).toMatchObject([
      { status: "asking", note: expect.stringMatching(/HTTP 502.*Wrote a\.$/s) }
    ])
    expect(world.shellCommands).toHaveLength(1)
    world.remote.isDown = false
    yield* retryAll
    yield* settle
    expect([record(id).status, world.remote.pulls[0].pull.body]).toEqual(["awaiting", "Wrote a."])
  })
})

describe("a conflict", () => {
  supervised(
    "in one file lands all of twelve tasks, each sent back once",
    { ...config, maxActive: 3 },
    function* (scene) {
      const { world, record, start, propose, pass, events } = scene
      const ids = yield* Effect.forEach(Array.from({ length: 12 }), (_, n) => start(`task ${n}`, land))
      for (let round = 0; round < 30 && ids.some((id) => record(id).phase.name !== "landed"); round++) {
        for (const id of ids.filter((one) => record(one).phase.name === "working")) {
          const mergingMain = record(id).sentBack !== null
          const before = mergingMain ? onMain(world) : world.git.filesAt(world.git.headOf(record(id).worktree))
          yield* propose(id, { list: `${before.list ?? ""}${id}\n` }, { mergingMain })
        }
        yield* pass("1 second")
      }
      expect(onMain(world).list.split("\n").slice(0, -1).sort()).toEqual(ids.toSorted())
      expect(Math.max(...ids.map((id) => events(id, "sentBack").length))).toBe(1)
    }
  )

  supervised("with a base that keeps moving is never held against the worker", config, function* (scene) {
    const { world, agent, record, start, propose, pass, events } = scene
    const id = yield* start("task", land)
    world.git.commitOnMain({ a: "mine" })
    yield* propose(id, { a: "first" })
    for (const round of [1, 2, 3, 4, 5]) {
      yield* pass("1 second")
      world.git.commit(record(id).worktree, { a: `resolved ${round}` }, { mergingMain: true })
      if (round < 5) world.git.commitOnMain({ a: `mine ${round}` })
      yield* agent(id).finish(finished("Resolved.", "merge"))
    }
    yield* settle
    expect([events(id, "sentBack").length, onMain(world).a]).toEqual([5, "resolved 5"])
  })

  supervised("holds up later work on the same files only while its worker is at it", config, function* (scene) {
    const { world, agent, record, start, propose, pass } = scene
    const first = yield* start("first", land)
    world.git.commitOnMain({ a: "mine" })
    const [same, other] = [yield* start("same", land), yield* start("other", land)]
    yield* propose(first, { a: "first" })
    yield* settle
    yield* Effect.all([propose(same, { a: "same" }), propose(other, { b: "other" }), pass("1 second")])
    expect([same, other].map((id) => record(id).phase)).toMatchObject([
      { name: "inLine", waitingFor: { kind: "session", sessions: [first] } },
      { name: "landed" }
    ])
    yield* agent(first).finish({ kind: "ask", proposal: null, note: "Whose wins?" })
    yield* settle
    expect(record(same).phase.name).toBe("landed")
  })
})

describe("while the supervisor's check runs", () => {
  const checking = function* ({ world, start, propose, record }) {
    world.shell = (_, files) => (files.hangs ? Effect.never : Effect.succeed(passes))
    const id = yield* start("task", land)
    yield* propose(id, { hangs: "yes" })
    yield* settle
    expect(record(id).phase.name).toBe("checking")
    return id
  }

  supervised("a person's merge of other work doesn't wait", config, function* (scene) {
    yield* checking(scene)
    const other = yield* scene.start("other")
    yield* scene.propose(other, { a: "good" })
    expect(yield* merge(other)).toMatchObject({ checked: true, commit: scene.world.git.main })
  })

  for (const [name, act] of Object.entries({
    stop,
    close: (id) => close(id, true),
    send: (id) => deliver(id, "more")
  })) {
    supervised(`${name} calls it off`, config, function* (scene) {
      const id = yield* checking(scene)
      const next = yield* scene.start("next", land)
      yield* scene.propose(next, { a: "good" })
      yield* act(id)
      yield* settle
      expect(onMain(scene.world)).toEqual({ a: "good" })
    })
  }

  supervised("a reader finds that it was killed, and another lands the work", config, function* (scene) {
    const { world, supervisors, record } = scene
    const id = yield* checking(scene)
    world.store.failingWrites = 1
    yield* supervisors.kill
    world.processes.table.delete(world.processes.ownPid)
    world.processes.ownPid = world.processes.start("node").pid
    world.shell = () => Effect.succeed(passes)
    expect([record(id).phase.name, (yield* showSession(id)).phase.name]).toEqual(["checking", "inLine"])
    yield* settle
    expect(record(id).phase.name).toBe("landed")
  })
})

supervised("stop calls off a person's own merge, which shows as checking", config, function* (scene) {
  const { world, start, propose } = scene
  world.shell = () => Effect.never
  const id = yield* start("task")
  yield* propose(id, { a: "good" })
  const merging = yield* Effect.fork(Effect.flip(merge(id)))
  yield* settle
  expect((yield* showSession(id)).phase.name).toBe("checking")
  expect(yield* hurry(stop(id))).toMatchObject({ stopped: true, phase: { name: "finished" } })
  expect([(yield* Fiber.join(merging))._tag, onMain(world)]).toEqual(["CalledOff", {}])
})

supervised("verify leaves the work where it is, and tells the user once it is checked", config, function* (scene) {
  const { world, start, propose } = scene
  const id = yield* start("task", { finish: "verify" })
  yield* propose(id, { a: "good" })
  yield* settle
  expect(world.notifications).toMatchObject([{ status: "awaiting", landed: null, check: { passed: true }, next: null }])
  expect([world.notifications[0].check.head, onMain(world)]).toEqual([world.git.headOf(scene.record(id).worktree), {}])
})

supervised("work that the user merges by hand reads landed, and what waits for it starts", config, function* (scene) {
  const { world, record, start, propose } = scene
  const first = yield* start("first")
  const next = yield* start("next", { after: [first] })
  yield* propose(first, { a: "good" })
  yield* scene.pass("10 seconds")
  world.git.main = world.git.mergeCommit(world.git.main, world.git.headOf(record(first).worktree))
  expect((yield* report()).landed).toMatchObject([{ id: first }])
  yield* settle
  expect(record(next).status).toBe("active")
})
