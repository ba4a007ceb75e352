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
import { flat } from "../support/record.js"

const maxActive = 2

const commands = ["new", "new", "new after", "finish", "finish", "rate limit", "queue a message", "stop", "resume"]
const troubles = [
  "finish in a shared file",
  "finish with a fault",
  "finish with a hang",
  "ask approval",
  "flake",
  "break the base"
]
const faults = ["kill the supervisor", "kill the server", ...troubles]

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
    JSON.stringify({ maxActive, check: "true", checkMinutes: 0.01, retry: { attempts: 50, delaySeconds: 0 } })
  )
  /** The model: what each session has to follow, and what it has to hear. */
  const model = new Map()
  const [landings, violations] = [[], []]
  let texts = 0

  let flakes = 0
  const record = (id) => flat(store.entries.get(id).session)
  const hasFault = (commit, ...kinds) => Object.values(git.filesAt(commit)).some((text) => kinds.includes(text))
  world.shell = (_, files) => {
    const written = Object.values(files)
    if (written.includes("hang")) return Effect.never
    if (written.includes("fault") || files.base === "broken") return Effect.succeed({ exitCode: 1 })
    // A flake fails one run, and never the next.
    flakes = flakes === 1 ? -1 : 0
    return Effect.succeed({ exitCode: flakes === -1 ? 1 : 0 })
  }
  const threadOf = (id) => server.threads.get(record(id).nativeId)

  const finishTurn = (id, files = {}) =>
    Effect.suspend(() => {
      if (!threadOf(id)?.running || record(id).approval !== null) return Effect.void
      const isFaulty = Boolean(files[id])
      if (isFaulty) model.get(id).erred = true
      git.commit(record(id).worktree, { [id]: `${++texts}`, ...files }, { mergingMain: record(id).sentBack !== null })
      return agent(id).finish(finished("ready", "merge"))
    })

  /** These hold at every write, not only between rounds. */
  const checkAlways = () => {
    // A turn that was paused for a person goes on without a slot.
    const running = [...server.threads].filter(
      ([id, one]) => one.running && !server.requests.some(({ threadId }) => threadId === id)
    )
    if (running.length > maxActive) violations.push("over the cap")
    if (hasFault(git.main, "fault", "hang")) violations.push("failing work landed")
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
    for (const { id, phase } of sessions) {
      const blamed = store.timelines
        .get(id)
        .some(({ type, conflicts }) => type === "sentBack" && conflicts.length === 0)
      expect(blamed && !model.get(id).erred, "nobody blamed for another's fault").toBe(false)
      // While any work could move on, some does.
      const isDue = phase.name === "inLine" && phase.waitingFor.kind === "check"
      if (isDue) expect(sessions.map((one) => one.phase.name)).toContain("checking")
      if (phase.waitingFor?.kind === "base") expect(git.filesAt(git.main).base).toBe("broken")
      seen.add(
        phase.name === "inLine"
          ? `in line for ${phase.waitingFor.kind}`
          : blamed
            ? "blamed"
            : (phase.cause ?? phase.name)
      )
    }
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
    for (const { status, failure, after } of sessions)
      seen.add(`${status}${failure ? ` ${failure.kind}` : ""}${after.length ? " after" : ""}`)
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
        if (command === "finish in a shared file") return yield* finishTurn(id, { shared: text })
        if (command === "finish with a fault") return yield* finishTurn(id, { [id]: "fault" })
        if (command === "finish with a hang") return yield* finishTurn(id, { [id]: "hang" })
        if (command === "break the base") return git.commitOnMain({ base: "broken" })
        if (command === "flake") {
          flakes ||= 1
          return
        }
        if (command === "ask approval") {
          if (!threadOf(id)?.running || record(id).phase.name !== "working") return
          const rest = { kind: "command", reason: null, cwd: null, mentions: [], terms: [] }
          server.requests.push({ key: text, subject: text, threadId: record(id).nativeId, ...rest })
          return yield* agent(id).hook("PermissionRequest", { tool_name: "Bash", tool_input: { command: text } })
        }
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
    git.commitOnMain({ base: "mended" })
    yield* hurry(retryAll, 500)
    const isOver = (id) => record(id).status === "awaiting" && git.worktrees.get(record(id).worktree).landed
    for (let step = 0; step < 60 && ![...model.keys()].every(isOver); step++) {
      yield* settle
      for (const { key } of server.requests) server.decisions.set(key, { allow: true })
      yield* hurry(listSessions(), 500)
      const idle = [...model.keys()].find((id) => record(id).status === "asking" && record(id).forNextTurn.length === 0)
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
  expect([...seen]).toEqual(expect.arrayContaining(["in line for base", "blamed", "approval", "landed"]))
})
