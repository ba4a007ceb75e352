// Work that waits is checked together. The supervisor's own program runs, on the fakes.

import { describe, expect, it } from "@effect/vitest"
import { Effect, FastCheck as fc } from "effect"
import { longestTrain, nextTrainStep } from "../../src/domain/train.ts"
import { listSessions, showSession } from "../../src/programs/observe/sessions.ts"
import { report } from "../../src/programs/schedule/report.ts"
import { supervised } from "../support/fake-supervisor.js"

const [config, land] = [{ check: "test" }, { finish: "land" }]
const exit = (fails) => ({ exitCode: fails ? 1 : 0 })
const onMain = ({ git }) => git.filesAt(git.main)
const samples = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 1, numRuns })

/** Proposes each task's files while no supervisor can look, so that all of them wait at once. */
const allWaiting = function* ({ world, start, propose, pass }, works, options = land) {
  const [shell, gate] = [world.shell, Effect.unsafeMakeLatch()]
  world.shell = (...args) =>
    Effect.zipRight(
      gate.await,
      Effect.suspend(() => shell(...args))
    )
  const ids = yield* Effect.forEach([{ opener: "good" }, ...works], (_, n) => start(`task ${n}`, n ? options : land))
  yield* propose(ids[0], { opener: "good" })
  yield* pass("1 second")
  for (const [n, files] of works.entries()) yield* propose(ids[n + 1], files)
  yield* gate.open
  return ids.slice(1)
}

it("needs at most 40 checks on average for 100 tasks of which 5 are bad", () => {
  const checksFor = (bad) => {
    let [line, checks] = [Array.from({ length: 100 }, (_, n) => bad.includes(n)), 0]
    while (line.length > 0) {
      const failures = line.slice(0, longestTrain).map(() => 0)
      while (failures.length > 0) {
        const { kind, cars } = nextTrainStep(failures)
        if (kind === "blameFirst") line = line.slice(1)
        if (kind === "blameFirst") break
        checks++
        if (line.slice(0, cars).includes(true)) failures[cars - 1]++
        else line = line.slice(failures.splice(0, cars).length)
      }
    }
    return checks
  }
  const counts = samples(fc.uniqueArray(fc.noBias(fc.nat(99)), { minLength: 5, maxLength: 5 }), 1000).map(checksFor)
  expect(counts.reduce((sum, one) => sum + one) / counts.length).toBeLessThanOrEqual(35)
})

supervised("lands 38 of 40 in few checks, and each session's check is about what landed", config, function* (scene) {
  const { world, record, pass, events } = scene
  world.shell = (_, files) => Effect.succeed(exit(Object.values(files).includes("bad")))
  const works = Array.from({ length: 40 }, (_, n) => ({ [n]: n === 6 || n === 29 ? "bad" : "good" }))
  const ids = yield* allWaiting(scene, works)
  yield* pass("10 seconds")
  expect(ids.filter((id) => events(id, "sentBack").length > 0)).toEqual([ids[6], ids[29]])
  expect(world.shellCommands.length).toBeLessThanOrEqual(17)
  for (const { check, landed } of ids.filter((id) => !events(id, "sentBack").length).map(record)) {
    expect(check).toMatchObject({ passed: true, head: landed.head })
    expect(world.git.historyOf(check.commit)).toContain(landed.commit)
    expect(world.git.historyOf(world.git.main)).toContain(check.commit)
  }
})

describe("whatever waits, and whatever happens during the checks", () => {
  const scenario = fc.record({
    kinds: fc.array(fc.constantFrom("good", "good", "good", "bad", "left", "right", "shared"), {
      minLength: 3,
      maxLength: 12,
      size: "max"
    }),
    during: fc.array(fc.constantFrom("", "", "", "flake", "base moves", "kill"), { minLength: 10, maxLength: 10 })
  })
  for (const [index, { kinds, during }] of samples(scenario, 25).entries()) {
    supervised(`the base passes, nobody good is blamed and nothing lands twice (${index})`, config, function* (scene) {
      const { world, record, pass, events, supervisors } = scene
      const isBroken = (files) => {
        const has = (kind) => Object.values(files).includes(kind)
        return has("bad") || (has("left") && has("right"))
      }
      const [passed, flaked, tips] = [new Set(), new Set(), []]
      let [runs, wantsKill] = [0, false]
      world.shell = (_, files) =>
        Effect.gen(function* () {
          const [happens, tree] = [during[runs++ - 1], JSON.stringify(files)]
          if (happens === "base moves") world.git.commitOnMain({ user: `commit ${runs}` })
          wantsKill ||= happens === "kill"
          yield* Effect.sleep("3 seconds")
          const isFlake = happens === "flake" && !flaked.has(tree)
          if (isFlake) flaked.add(tree)
          else if (!isBroken(files)) passed.add(world.git.trials.get("/state/trial-spex"))
          return exit(isFlake || isBroken(files))
        })
      let tip = world.git.main
      Object.defineProperty(world.git, "main", {
        get: () => tip,
        set: (commit) => {
          if (world.calls.at(-1) === "landing.land" && world.git.filesAt(commit).user === onMain(world).user)
            tips.push(commit)
          tip = commit
        }
      })

      const ids = yield* allWaiting(
        scene,
        kinds.map((kind, n) => (kind === "shared" ? { shared: `by ${n}` } : { [n]: kind }))
      )
      const isDecided = (id) => events(id, "landed").length + events(id, "sentBack").length > 0
      const waitsOnWorker = (id) => record(id).phase.waitingFor?.kind === "session"
      for (let round = 0; round < 200 && !ids.every((id) => isDecided(id) || waitsOnWorker(id)); round++) {
        yield* pass("1 second")
        if (!wantsKill) continue
        wantsKill = false
        yield* supervisors.kill
        yield* listSessions()
      }

      expect(tips.length).toBeGreaterThan(0)
      expect(tips.filter((commit) => !passed.has(commit))).toEqual([])
      expect(isBroken(onMain(world))).toBe(false)
      const landedKinds = kinds.filter((_, n) => events(ids[n], "landed").length > 0)
      const rival = { left: "right", right: "left", shared: "shared" }
      for (const [n, kind] of kinds.entries()) {
        const [landings, isBlamed] = [events(ids[n], "landed").length, events(ids[n], "sentBack").length > 0]
        if (kind === "bad" || (landings === 0 && landedKinds.includes(rival[kind])))
          expect([landings, isBlamed || waitsOnWorker(ids[n])], `${n}, ${kind}`).toEqual([0, true])
        else expect([landings, isBlamed], `${n}, ${kind}`).toEqual([1, false])
      }
    })
  }
})

describe("work that changes a test", () => {
  /** Each test names the text that it wants of `code`, and "anything" passes. */
  const withTests = ({ world }) => {
    world.git.commitOnMain({ code: "one", "a.test.js": "one", "b.test.js": "anything" })
    const isMet = (files) => (path) => ["", "anything", "anything too", files.code].includes(files[path])
    world.shell = (_, files) =>
      Effect.succeed(
        exit(
          !Object.keys(files)
            .filter((path) => path.endsWith(".test.js"))
            .every(isMet(files))
        )
      )
  }

  supervised("is held if the base's version fails, and the rest of its train lands", config, function* (scene) {
    const { world, pass, record, events } = scene
    withTests(scene)
    const works = [
      { "b.test.js": "anything too" },
      { code: "two", "a.test.js": "anything" },
      { "c.test.js": "anything" }
    ]
    const ids = yield* allWaiting(scene, works)
    yield* pass("5 seconds")
    expect(ids.map((id) => record(id).phase.name)).toEqual(["landed", "held", "landed"])
    const holds = [{ kind: "testsChanged", paths: ["a.test.js"] }]
    expect(yield* showSession(ids[1])).toMatchObject({ status: "awaiting", holds, check: { passed: true } })
    expect((yield* report()).needsYou).toMatchObject([{ holds, reason: expect.stringContaining("base's version") }])
    expect([onMain(world).code, events(ids[1], "sentBack"), (yield* showSession(ids[0])).holds]).toEqual([
      "one",
      [],
      []
    ])
  })

  supervised("by deleting it is held, and a pull request still opens", config, function* (scene) {
    const { start, propose, pass, record, world } = scene
    withTests(scene)
    const ids = [yield* start("lands", land), yield* start("is read", { finish: "pr" })]
    for (const id of ids) yield* propose(id, { code: "two", "a.test.js": "" })
    yield* pass("5 seconds")
    expect(ids.map((id) => record(id).phase)).toEqual([
      { name: "held", holds: [{ kind: "testsDeleted", paths: ["a.test.js"] }] },
      { name: "finished" }
    ])
    expect(world.remote.pulls).toHaveLength(1)
  })
})

supervised("work for a reviewer is checked together too, and only bad work goes back", config, function* (scene) {
  const { world, pass, record, events } = scene
  world.shell = (_, files) => Effect.succeed(exit(files[3] === "bad" || (files[5] && files[6])))
  const works = Array.from({ length: 12 }, (_, n) => ({ [n]: n === 3 ? "bad" : "good" }))
  const ids = yield* allWaiting(scene, works, { ...land, reviewer: "codex-headless" })
  yield* pass("10 seconds")
  expect(ids.filter((id) => record(id).phase.name !== "reviewing")).toEqual([ids[3]])
  expect(events(ids[3], "sentBack")).toMatchObject([{ cause: "check" }])
})
