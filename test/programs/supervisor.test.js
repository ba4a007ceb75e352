import { describe, expect } from "@effect/vitest"
import { Effect, Fiber, Option } from "effect"
import { FileFailed, SetupFailed } from "../../src/domain/errors/index.ts"
import { showSession } from "../../src/programs/observe/sessions.ts"
import { waitFor } from "../../src/programs/observe/wait.ts"
import { close } from "../../src/programs/session/close.ts"
import { deliver } from "../../src/programs/session/deliver.ts"
import { resumeAll } from "../../src/programs/session/resume.ts"
import { settle, supervised } from "../support/fake-supervisor.js"
import { finished, hurry } from "../support/fakes.js"

const retry = { attempts: 2, delaySeconds: 100 }

describe("a failed turn", () => {
  supervised(
    "is retried with backoff until its attempts are spent",
    { retry },
    function* ({ world, record, heard, fail, start, pass }) {
      const id = yield* start("task")
      for (const seconds of [100, 200]) {
        yield* fail(id, "rateLimitExceeded")
        expect((yield* showSession(id)).waitingFor).toMatchObject({ kind: "retry" })
        yield* pass(`${seconds - 4} seconds`)
        expect(record(id).status).toBe("queued")
        yield* pass("4 seconds")
        expect([record(id).status, world.notifications]).toEqual(["active", []])
      }
      yield* fail(id, "serverOverloaded")
      expect(world.notifications).toMatchObject([{ id, status: "error", retries: 2 }])
      expect(heard(id)).toEqual(["task", expect.stringContaining("cut short"), expect.stringContaining("cut short")])
      yield* pass("2 seconds")
      expect(world.supervisor.state).toBe("absent")
    }
  )

  supervised(
    "is retried when the agent says that its limit lifts",
    { retry },
    function* ({ record, fail, start, pass }) {
      const id = yield* start("task")
      yield* fail(id, "usageLimitExceeded", "Please try again in 7200s.")
      yield* pass("7190 seconds")
      expect(record(id).status).toBe("queued")
      yield* pass("10 seconds")
      expect(record(id).status).toBe("active")
    }
  )

  for (const code of ["unauthorized", "usageLimitExceeded", "badRequest"]) {
    supervised(`is not retried for ${code}`, { retry }, function* ({ world, fail, start }) {
      const id = yield* start("task")
      yield* fail(id, code)
      expect(world.notifications).toMatchObject([{ id, status: "error" }])
    })
  }

  supervised(
    "is retried once for a full context, which Codex then compacts",
    { retry },
    function* ({ record, fail, start }) {
      const id = yield* start("task")
      yield* fail(id, "contextWindowExceeded")
      expect(record(id)).toMatchObject({ status: "active", failure: { retries: 1 } })
      yield* fail(id, "contextWindowExceeded")
      expect(record(id).status).toBe("error")
    }
  )

  supervised(
    "keeps a queued message for the turn after its retry",
    { retry },
    function* ({ agent, heard, fail, start, pass }) {
      const id = yield* start("task")
      yield* deliver(id, "afterwards", { queue: true })
      yield* fail(id, "rateLimitExceeded")
      yield* pass("100 seconds")
      expect(heard(id)).toEqual(["task", expect.stringContaining("cut short")])
      yield* agent(id).finish(finished("done"))
      yield* settle
      expect(heard(id).slice(2)).toEqual(["afterwards"])
    }
  )
})

supervised(
  "a run of rate limits holds the queue until a retry has got going",
  { retry, maxActive: 3 },
  function* ({ world, record, fail, start, pass }) {
    const ids = yield* Effect.forEach([1, 2, 3, 4, 5, 6, 7], (n) => start(`task ${n}`))
    for (const id of ids.slice(0, 3)) yield* fail(id, "rateLimitExceeded")
    for (const id of ids.slice(3, 5)) yield* fail(id, "rateLimitExceeded")
    expect(world.notifications).toMatchObject([{ id: ids[5], waitingFor: { kind: "pause" } }])
    world.files.set("/repo/spex.json", JSON.stringify({ retry, maxActive: 9 }))
    yield* deliver(ids[6], "and more")
    yield* pass("100 seconds")
    expect(ids.map((id) => record(id).status)).toEqual([...Array(5).fill("active"), "queued", "queued"])
    yield* pass("60 seconds")
    expect(ids.map((id) => record(id).status)).toEqual(Array(7).fill("active"))
  }
)

supervised(
  "a person's send goes past the cap, and a limit counts only time in turns",
  { maxActive: 1 },
  function* ({ agent, record, start, pass }) {
    const timed = yield* start("timed", { maxMinutes: 10 })
    const other = yield* start("other")
    yield* pass("6 minutes")
    yield* agent(timed).finish(finished("half way"))
    yield* pass("1 hour")
    yield* deliver(timed, "go on")
    yield* settle
    yield* pass("3 minutes")
    expect([timed, other].map((id) => record(id).status)).toEqual(["active", "active"])
    yield* pass("61 seconds")
    expect(record(timed)).toMatchObject({ status: "asking", note: expect.stringContaining("10 minutes") })
  }
)

supervised(
  "after a reboot, only resume --all restarts the queue",
  { maxActive: 1 },
  function* ({ world, supervisors, record, start }) {
    const [cut, waiting] = [yield* start("cut"), yield* start("waiting")]
    yield* supervisors.kill
    world.supervisor.state = "halted"
    world.server.kill()
    yield* settle
    expect(yield* showSession(waiting)).toMatchObject({ status: "queued", waitingFor: { kind: "halted" } })
    yield* hurry(resumeAll)
    yield* settle
    expect([cut, waiting].map((id) => record(id).status)).toEqual(["error", "active"])
  }
)

supervised(
  "wait counts a queued session as working, and with any returns at the first",
  { maxActive: 1 },
  function* ({ agent, start }) {
    const ids = [yield* start("one"), yield* start("two")]
    const [all, any] = [yield* Effect.fork(waitFor(ids, null)), yield* Effect.fork(waitFor(ids, null, { any: true }))]
    yield* agent(ids[0]).finish(finished("first"))
    yield* settle
    expect([yield* Fiber.join(any), Option.isNone(yield* Fiber.poll(all))]).toMatchObject([[{ note: "first" }], true])
    yield* agent(ids[1]).finish(finished("second"))
    expect(yield* hurry(Fiber.join(all))).toMatchObject([{ note: "first" }, { note: "second" }])
  }
)

supervised(
  "a task whose dependency is closed unlanded waits for a person, even with a message queued",
  {},
  function* ({ agent, record, heard, start, pass }) {
    const first = yield* start("first")
    const id = yield* start("second", { after: [first] })
    yield* deliver(id, "afterwards", { queue: true })
    yield* hurry(close(first, true))
    yield* pass("1 minute")
    expect(record(id)).toMatchObject({ status: "asking", nativeId: null })

    yield* deliver(id, "go on without it", { queue: true })
    yield* settle
    yield* agent(id).finish(finished("done"))
    yield* settle
    expect(heard(id)).toEqual(["second\n\ngo on without it", "afterwards"])
  }
)

describe("a full disk", () => {
  supervised("is not inferred from what a failed setup printed", { maxActive: 1 }, function* (scene) {
    const { world, agent, record, start, pass } = scene
    const [first, second] = [yield* start("first"), yield* start("second")]
    const output = "ENOSPC: System limit for number of file watchers reached"
    world.before("git.addWorktree", () => new SetupFailed({ command: "npm ci", exitCode: 1, output }))
    yield* agent(first).finish(finished("done"))
    yield* pass("5 seconds")
    expect(record(second).status).toBe("error")
  })

  supervised("holds a queued task back only while it lasts", { maxActive: 1 }, function* (scene) {
    const { world, agent, record, heard, start, pass } = scene
    const [first, second] = [yield* start("first"), yield* start("second")]
    let isFull = true
    const full = new FileFailed({ path: "/state", detail: "ENOSPC: no space left on device, mkdir" })
    world.before("git.addWorktree", () => (isFull ? full : Effect.void))
    yield* agent(first).finish(finished("done"))
    yield* pass("1 minute")
    expect([record(second).status, world.calls.filter((call) => call === "git.addWorktree").length > 3]).toEqual([
      "queued",
      true
    ])
    isFull = false
    yield* pass("5 seconds")
    expect([record(second).status, heard(second)]).toEqual(["active", ["second"]])
  })
})
