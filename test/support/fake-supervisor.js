import { Effect, Fiber, Queue, TestClock } from "effect"
import "../../src/harnesses/codex/control.ts"
import "../../src/harnesses/codex/events.ts"
import "../../src/harnesses/codex/first-turn.ts"
import "../../src/harnesses/codex/launch.ts"
import { it } from "vitest"
import { supervise } from "../../src/programs/schedule/supervise.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { finished, hurry, withFakes } from "./fakes.js"
import { flat } from "./record.js"

/** Lets every fiber get as far as it can, in about a second of the test's clock. */
export const settle = Effect.repeatN(
  Effect.zipRight(
    Effect.promise(() => new Promise(setImmediate)),
    TestClock.adjust(100)
  ),
  9
)

/** Runs the supervisor's program whenever the fakes say that one has been started, until the scope ends. */
export const runSupervisors = (world) =>
  Effect.gen(function* () {
    const starts = yield* Queue.unbounded()
    let current = Fiber.void
    world.supervisor.onStart = () => starts.unsafeOffer()
    yield* Effect.gen(function* () {
      yield* starts
      yield* Fiber.interrupt(current)
      current = yield* Effect.fork(supervise)
    }).pipe(Effect.forever, Effect.forkScoped)
    const kill = Effect.gen(function* () {
      yield* Queue.takeAll(starts)
      // A step that can't be interrupted may be waiting on the test's clock.
      const ending = yield* Effect.fork(Fiber.interrupt(current))
      while ((yield* Fiber.poll(ending))._tag === "None") yield* TestClock.adjust(100)
      if (world.supervisor.state === "running") world.supervisor.state = "killed"
    })
    return { kill }
  })

/** A clock that can jump ahead with no timer firing, as the time of day does while a machine sleeps. */
const sleepingClock = Effect.map(Effect.clock, (clock) => {
  let slept = 0
  const now = () => clock.unsafeCurrentTimeMillis() + slept
  const fields = {
    unsafeCurrentTimeMillis: now,
    currentTimeMillis: Effect.sync(now),
    sleep: (time) => clock.sleep(time)
  }
  const sleepFor = (millis) => {
    slept += millis
  }
  return { clock: Object.assign(Object.create(clock), fields), sleepFor }
})

/** A test on the fakes with this `spex.json`, in which a supervisor runs whenever one is started. */
export const supervised = (name, config, body) =>
  it.scoped(
    name,
    withFakes(function* ({ world, agent }) {
      world.files.set("/repo/spex.json", JSON.stringify(config))
      const { clock, sleepFor } = yield* sleepingClock
      const record = (id) => flat(world.store.entries.get(id).session)
      const heard = (id) => world.server.threads.get(record(id).nativeId)?.saved.map(({ text }) => text) ?? []
      const events = (id, type) => world.store.timelines.get(id).filter((event) => event.type === type)
      const fail = (id, code, message = "no") =>
        Effect.gen(function* () {
          const failure = { code, httpStatus: null, endedAt: yield* TestClock.currentTimeMillis }
          world.server.endTurn(yield* agent(id).thread, "failed", message, failure)
          yield* settle
        })
      const start = (prompt, options) =>
        Effect.tap(
          Effect.map(hurry(launch({ prompt, ...options }), 10), ({ id }) => id),
          settle
        )
      const pass = (duration) => Effect.zipRight(TestClock.adjust(duration), settle)
      /** The worker commits these files and proposes a merge. Nothing else gets to run. */
      const propose = (id, files, how) =>
        Effect.suspend(() => {
          world.git.commit(record(id).worktree, files, how)
          return agent(id).finish(finished(`Wrote ${Object.keys(files)}.`, "merge"))
        })
      const scene = { world, agent, record, heard, events, fail, start, pass, propose, sleepFor }
      yield* Effect.withClock(
        Effect.gen(function* () {
          yield* body({ ...scene, supervisors: yield* runSupervisors(world) })
        }),
        clock
      )
    }),
    // Each move of the test's clock waits a few real milliseconds.
    { concurrent: true }
  )
