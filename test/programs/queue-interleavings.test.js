// The supervisor against a model of the queue, over random commands, turn endings and kills.
import { Effect, FastCheck as fc, TestClock, TestContext } from "effect"
import { expect, it } from "vitest"
import { listSessions } from "../../src/programs/observe/sessions.ts"
import { retryAll } from "../../src/programs/schedule/retry.ts"
import { deliver } from "../../src/programs/session/deliver.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { resume } from "../../src/programs/session/resume.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { makeFakes } from "../../src/testing.ts"
import { runSupervisors, settle } from "../support/fake-supervisor.js"
import { finished, hurry } from "../support/fakes.js"

const maxActive = 2

const commands = ["new", "new", "new after", "finish", "finish", "rate limit", "queue a message", "stop", "resume"]
const faults = ["kill the supervisor", "kill the server"]

/** Up to three things happen at once. */
const round = fc.record({
  actions: fc.array(
    fc.record({ command: fc.constantFrom(...commands, ...faults), target: fc.nat(9), delay: fc.nat(60) }),
    {
      minLength: 1,
      maxLength: 3
    }
  ),
  yields: fc.array(fc.nat(3), { minLength: 5, maxLength: 5 })
})

const operations = ["store.commit", "server.connect", "thread/read", "thread/start", "turn/start", "git.addWorktree"]

const play = (rounds, seen) => {
  const { world, layer, agent } = makeFakes()
  const { server, store, git } = world
  world.files.set(
    "/repo/spex.json",
    JSON.stringify({ maxActive, check: "true", retry: { attempts: 50, delaySeconds: 0 } })
  )
  /** The model: what each session has to follow, and what it has to hear. */
  const model = new Map()
  const [landings, violations] = [[], []]
  let texts = 0

  const record = (id) => store.entries.get(id).session
  const threadOf = (id) => server.threads.get(record(id).nativeId)

  const finishTurn = (id) =>
    Effect.suspend(() => {
      if (!threadOf(id)?.running) return Effect.void
      git.worktrees.set(record(id).worktree, { head: String(++texts).padStart(40, "c"), ahead: 1 })
      return agent(id).finish(finished("ready", "merge"))
    })

  /** These hold at every write, not only between rounds. */
  const checkAlways = () => {
    if ([...server.threads.values()].filter(({ running }) => running).length > maxActive)
      violations.push("over the cap")
    for (const [id, { after }] of model) {
      if (git.worktrees.has(record(id).worktree) && after.some((other) => record(other).landed === null))
        violations.push("before a dependency")
    }
  }

  const checkAtRest = () => {
    const sessions = [...model.keys()].map(record)
    const heard = [...server.threads.values()].flatMap(({ saved, unread }) => [...saved, ...unread].map(({ id }) => id))
    expect(new Set(heard).size, "nothing sent twice").toBe(heard.length)
    expect(new Set(landings).size, "nothing landed twice").toBe(landings.length)
    expect([violations, sessions.filter(({ status }) => status === "error")]).toEqual([[], []])
    const isFree = sessions.filter(({ status }) => status === "active").length < maxActive
    const isPaused = world.files.has("/state/projects/repo/queue/pause.json")
    const isReady = ({ id, status, stopped }) =>
      status === "queued" &&
      !stopped &&
      model
        .get(id)
        .after.every(
          (other) =>
            git.worktrees.get(record(other).worktree)?.landed &&
            record(other).status === "awaiting" &&
            !record(other).stopped
        )
    if (isFree && !isPaused) expect(sessions.filter(isReady), "nothing stuck while a slot is free").toEqual([])
    for (const { status, failure, queuedLaunch } of sessions)
      seen.add(`${status}${failure ? ` ${failure.kind}` : ""}${queuedLaunch?.after.length ? " after" : ""}`)
  }

  return Effect.gen(function* () {
    const supervisors = yield* runSupervisors(world)
    world.before("landing.land", () => Effect.sync(() => landings.push(git.main)))

    const perform = ({ command, target, delay }) =>
      Effect.gen(function* () {
        yield* Effect.repeatN(Effect.yieldNow(), delay)
        const id = [...model.keys()][target % model.size]
        const text = `text ${++texts}`
        if (command === "kill the server") return server.kill()
        if (command === "kill the supervisor") return yield* supervisors.kill
        if (command.startsWith("new") || id === undefined) {
          const after = command === "new after" && id !== undefined ? [id] : []
          const before = new Set(store.entries.keys())
          const started = yield* Effect.option(launch({ prompt: text, finish: "land", after }))
          if (started._tag === "Some") return model.set(started.value.id, { after, texts: [text] })
          // A launch that fails in front of a person is theirs to deal with.
          for (const [left, { session }] of store.entries)
            if (!before.has(left) && session.title === text) store.entries.delete(left)
          return
        }
        if (command === "finish") return yield* finishTurn(id)
        if (command === "stop") return yield* Effect.either(stop(id))
        if (command === "resume") return record(id).status === "queued" && (yield* Effect.either(resume(id)))
        if (command === "rate limit")
          return (
            threadOf(id) && server.endTurn(threadOf(id), "failed", "429", { code: "rateLimitExceeded", endedAt: 0 })
          )
        // A message to an idle session is a person's own turn, which the cap doesn't hold back.
        if (record(id).status !== "queued" || record(id).stopped) return
        yield* deliver(id, text, { queue: true })
        model.get(id).texts.push(text)
      })

    const comeToRest = Effect.gen(function* () {
      // Any command starts a supervisor in place of a killed one.
      yield* hurry(listSessions(), 500)
      yield* Effect.repeatN(Effect.zipRight(settle, TestClock.adjust("6 seconds")), 2)
      yield* settle
    })

    for (const { actions, yields } of rounds) {
      let calls = 0
      for (const operation of operations) {
        world.before(operation, () =>
          Effect.zipRight(Effect.sync(checkAlways), Effect.repeatN(Effect.yieldNow(), yields[calls++ % yields.length]))
        )
      }
      yield* hurry(Effect.forEach(actions, perform, { concurrency: "unbounded" }), 50)
      yield* comeToRest
      checkAtRest()
    }

    // Whatever happened, every task that is left to run lands, and has heard each of its messages once.
    for (const id of model.keys()) {
      if (record(id).stopped) yield* hurry(resume(id), 500)
    }
    yield* hurry(retryAll, 500)
    const isOver = (id) => record(id).status === "awaiting" && git.worktrees.get(record(id).worktree).landed
    for (let step = 0; step < 60 && ![...model.keys()].every(isOver); step++) {
      yield* settle
      const idle = [...model.keys()].find((id) => record(id).status === "asking" && record(id).held.length === 0)
      const isQuiet = [...model.keys()].every((id) => record(id).status !== "active")
      if (idle && isQuiet) yield* hurry(Effect.zipRight(resume(idle), deliver(idle, "go on")), 500)
      for (const id of model.keys()) yield* hurry(finishTurn(id))
      yield* settle
    }
    yield* comeToRest
    checkAtRest()
    for (const [id, { texts: expected }] of model) {
      expect(isOver(id), JSON.stringify(record(id))).toBe(true)
      expect(
        threadOf(id)
          .saved.map(({ text }) => text)
          .filter((text) => text.startsWith("text"))
      ).toEqual(expected)
    }
    expect(world.supervisor.state).toBe("absent")
  }).pipe(Effect.scoped, Effect.provide(layer), Effect.provide(TestContext.TestContext), Effect.runPromise)
}

it("keeps to the cap and the order, doubles nothing and leaves nothing stuck", async () => {
  const seen = new Set()
  await fc.assert(
    fc.asyncProperty(fc.array(round, { minLength: 5, maxLength: 10 }), (rounds) => play(rounds, seen)),
    { seed: Number(process.env.SPEX_SEED ?? 1), numRuns: Number(process.env.SPEX_RUNS ?? 15), endOnFailure: true }
  )
  // The runs have to reach the states that the invariants are about.
  expect([...seen]).toEqual(expect.arrayContaining(["queued", "queued after", "active rateLimit", "active agentDied"]))
})
