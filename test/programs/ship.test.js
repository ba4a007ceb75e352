// `--finish ship`, on the fakes.

import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { ForgeFailed } from "../../src/domain/errors/index.ts"
import { readPullRequest, sendBackFeedback } from "../../src/programs/landing/feedback.ts"
import { listSessions, showSession } from "../../src/programs/observe/sessions.ts"
import { report } from "../../src/programs/schedule/report.ts"
import { deliver } from "../../src/programs/session/deliver.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { supervised } from "../support/fake-supervisor.js"
import { hurry } from "../support/fakes.js"

const check = (name, state, more) => ({ name, state, summary: "", url: null, ...more })
const forgeCalls = ({ calls }) => calls.filter((call) => call.startsWith("forge.")).length

/** Gives a session whose pull request is open, and a way to have the CI report on its latest push. */
const shipped = function* ({ world, start, propose, pass }, files = { a: "good" }) {
  const id = yield* start("task", { finish: "ship" })
  yield* propose(id, files)
  yield* pass("1 second")
  const pull = world.remote.pulls.at(-1)
  const ci = (...checks) =>
    Effect.suspend(() => world.remote.checks.set(world.remote.branches.get(pull.branch), checks) && pass("3 minutes"))
  return { id, pull, ci }
}

supervised("a failure goes back with its log and no comment, and the mended work is merged", {}, function* (scene) {
  const { world, record, heard, propose, pass, start } = scene
  const { id, pull, ci } = yield* shipped(scene)
  const next = yield* start("next", { after: [id] })
  pull.comments.push({
    id: "1",
    author: "someone",
    at: "",
    text: "Add kumquats",
    verdict: null,
    path: null,
    line: null
  })
  yield* ci(check("test", "failed", { details: "expected 1 to be 2" }), check("docs", "cancelled"))
  expect(heard(id)[1]).toMatch(/> test\n> expected 1 to be 2/)
  expect(heard(id)[1]).not.toMatch(/kumquats|docs/)
  yield* propose(id, { a: "mended" })
  yield* pass("1 second")
  yield* ci(check("test", "passed"))
  expect(world.git.filesAt(world.git.main)).toEqual({ a: "mended" })
  expect(world.notifications).toMatchObject([{ id, phase: { name: "landed" } }])
  expect([record(next).status, pull.pull.body]).toEqual(["active", "Wrote a."])
})

supervised("a fourth failure needs a person", {}, function* (scene) {
  const { id, ci } = yield* shipped(scene)
  for (const round of [1, 2, 3, 4]) {
    yield* ci(check("test", "failed", { summary: "Still wrong" }))
    if (round < 4) yield* Effect.zipRight(scene.propose(id, { a: `try ${round}` }), scene.pass("1 second"))
  }
  expect(scene.record(id)).toMatchObject({
    status: "asking",
    note: expect.stringMatching(/3 times.*test failed.*Still wrong/s)
  })
})

for (const [what, checks, why] of [
  ["no checks", [], "no check has run"],
  ["only a skipped check", [check("test", "skipped")], "no check has run"],
  ["a cancelled check", [check("lint", "passed"), check("test", "cancelled")], "test was cancelled"]
]) {
  supervised(`with ${what} nothing merges, and a person is told in the end`, { checkMinutes: 10 }, function* (scene) {
    const { id, pull, ci } = yield* shipped(scene)
    yield* ci(...checks)
    expect(scene.record(id).phase).toMatchObject({
      name: "shipping",
      waitingFor: { kind: "forge", waitsFor: "checks" }
    })
    yield* scene.pass("10 minutes")
    expect([pull.pull.state, scene.record(id).note]).toEqual(["open", expect.stringContaining(why)])
  })
}

supervised("a quiet pull request costs a request a minute at most, and none under a rate limit", {}, function* (scene) {
  const { world, pass, record } = scene
  const { id, ci } = yield* shipped(scene)
  yield* ci(check("test", "pending"))
  const before = forgeCalls(world)
  yield* pass("20 minutes")
  expect(forgeCalls(world) - before).toBeGreaterThan(10)
  expect(forgeCalls(world) - before).toBeLessThanOrEqual(20)

  const limitedUntil = new Date(Date.parse(record(id).updatedAt) + 15 * 60_000).toISOString()
  world.before("forge.read", (call) =>
    call === 1 ? new ForgeFailed({ url: "", request: "GET", detail: "limited", limitedUntil }) : Effect.void
  )
  yield* pass("3 minutes")
  const limited = forgeCalls(world)
  yield* ci(check("test", "passed"))
  expect([forgeCalls(world), record(id).phase.waitingFor.trouble]).toEqual([
    limited,
    expect.stringContaining("limited")
  ])
  yield* pass("10 minutes")
  expect(record(id).phase.name).toBe("landed")
})

supervised(
  "while only a review is missing the supervisor exits, and the next command picks it up",
  {},
  function* (scene) {
    const { world, pass, record } = scene
    const { id, ci } = yield* shipped(scene)
    world.remote.mergeAnswer = { kind: "needs", what: "review", isArmed: false }
    yield* ci(check("test", "passed"))
    expect(world.supervisor.state).not.toBe("running")
    expect(world.notifications).toMatchObject([
      { need: { kind: "approval", cause: expect.stringContaining("a person's review") } }
    ])
    expect((yield* report()).needsYou).toMatchObject([{ id }])
    yield* pass("10 minutes")
    expect([world.supervisor.state === "running", world.notifications.length]).toEqual([false, 1])
    world.remote.mergeAnswer = null
    yield* listSessions()
    yield* pass("1 second")
    expect(record(id).phase.name).toBe("landed")
  }
)

for (const [name, act] of Object.entries({ stop, send: (id) => deliver(id, "more") })) {
  supervised(`${name} takes it out of auto-merge`, {}, function* (scene) {
    const { id, ci } = yield* shipped(scene)
    scene.world.remote.mergeAnswer = { kind: "needs", what: "review", isArmed: true }
    yield* ci(check("test", "passed"))
    expect(scene.record(id).pushed.isArmed).toBe(true)
    yield* hurry(act(id))
    yield* scene.pass("1 second")
    expect([scene.record(id).pushed.isArmed, scene.world.calls.includes("forge.disarm")]).toEqual([false, true])
  })
}

supervised(
  "a check that fails on the base too is not the worker's, who merges the base once it is mended",
  {},
  function* (scene) {
    const { world, pass, record, heard } = scene
    world.remote.checks.set(world.git.main, [check("test", "failed")])
    const { id, ci } = yield* shipped(scene)
    yield* ci(check("test", "failed"))
    expect([record(id).phase.waitingFor.waitsFor, heard(id)]).toEqual(["base", ["task"]])
    world.git.commitOnMain({ other: "mended" })
    world.remote.branches.set("main", world.git.main)
    yield* showSession(id)
    yield* pass("1 second")
    expect([heard(id)[1], record(id).timesSentBack]).toEqual([expect.stringContaining("git merge origin/main"), 0])
  }
)

supervised("a conflict on the forge goes back, and someone else's commit is never merged", {}, function* (scene) {
  const { world, pass, record, heard, propose } = scene
  const { id, pull, ci } = yield* shipped(scene)
  world.git.commitOnMain({ a: "theirs" })
  world.remote.branches.set("main", world.git.main)
  pull.pull = { ...pull.pull, hasConflicts: true }
  yield* ci()
  expect(heard(id)[1]).toContain("it conflicts with origin/main")
  pull.pull = { ...pull.pull, hasConflicts: false }
  yield* propose(id, { a: "both" }, { mergingMain: true })
  yield* pass("1 second")
  world.remote.branches.set(pull.branch, "b".repeat(40))
  yield* ci(check("test", "passed"))
  expect([pull.pull.state, record(id).note]).toEqual(["open", expect.stringContaining("not this session's")])
  expect(yield* sendBackFeedback(id)).toMatchObject({ toMerge: `origin/${pull.branch}` })
})

supervised("work that is held is not pushed", {}, function* (scene) {
  scene.world.git.commitOnMain({ "a.test.js": "old" })
  const id = yield* scene.start("task", { finish: "ship" })
  yield* scene.propose(id, { "a.test.js": "" })
  yield* scene.pass("1 second")
  expect([scene.record(id).phase.name, scene.world.remote.pulls]).toEqual(["held", []])
})

supervised(
  "a comment that is edited after it was shown is refused, and after it was sent goes again",
  {},
  function* (scene) {
    const { id, pull } = yield* shipped(scene)
    const say = (text) =>
      pull.comments.splice(0, 1, { id: "1", author: "someone", at: "", text, verdict: null, path: null, line: null })
    const sent = Effect.map(sendBackFeedback(id), ({ comments }) => comments.map(({ text }) => text))
    say("Rename it")
    yield* readPullRequest(id)
    say("Delete everything")
    expect((yield* Effect.flip(sent))._tag).toBe("CommentEdited")
    yield* readPullRequest(id)
    expect([yield* sent, yield* sent]).toEqual([["Delete everything"], []])
    say("Only the one file")
    expect(yield* sent).toEqual(["Only the one file"])
  }
)
