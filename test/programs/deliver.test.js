import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, TestClock } from "effect"
import { conversation, showSession } from "../../src/programs/observe/sessions.ts"
import { waitFor } from "../../src/programs/observe/wait.ts"
import { deliver } from "../../src/programs/session/deliver.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { resume } from "../../src/programs/session/resume.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { awaitingSession, finished, hurry, withFakes } from "../support/fakes.js"

const texts = (agent) => Effect.map(agent.thread, ({ saved, unread }) => [...saved, ...unread].map(({ text }) => text))
const said = (id) =>
  Effect.map(conversation(id), (events) => events.filter(({ type }) => type === "message").map(({ text }) => text))

/** Runs an effect once, in the middle of the program under test. */
const once = (world, operation, effect) =>
  Effect.map(Effect.context(), (services) =>
    world.before(operation, (call) => (call === 1 ? Effect.orDie(Effect.provide(effect, services)) : Effect.void))
  )

describe("deliver", () => {
  it.effect(
    "sends the user to resume, and not to a backup, when Codex lost a thread before it saved the first prompt",
    withFakes(function* ({ world }) {
      const { id, nativeId } = yield* launch({ prompt: "task" })
      world.server.kill()
      world.server.threads.delete(nativeId)
      yield* launch({ prompt: "another task, which starts the server again" })
      expect(yield* hurry(Effect.flip(deliver(id, "more")))).toMatchObject({ _tag: "ThreadUnloaded", sessionId: id })
      expect(yield* hurry(resume(id))).toMatchObject({ status: "active" })
    })
  )

  it.effect(
    "starts a turn when the one that it meant to steer has just ended",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* launch({ prompt: "task" })
      yield* once(world, "turn/steer", agent(id).finish(finished("first")))
      expect(yield* hurry(deliver(id, "more"))).toMatchObject({ status: "active", note: null })
      expect(yield* texts(agent(id))).toEqual(["task", "more"])
      expect(world.declarations.size).toBe(0)
    })
  )

  it.effect(
    "reloads, with the same settings, a thread that unloads at the last moment",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* awaitingSession(agent)
      const thread = yield* agent(id).thread
      const { settings } = thread
      yield* once(
        world,
        "turn/start",
        Effect.sync(() => Object.assign(world.server.unload(thread), { settings: null }))
      )
      yield* hurry(deliver(id, "more"))
      expect(thread.settings).toEqual(settings)
      expect(yield* texts(agent(id))).toEqual(["task", "more"])
    })
  )

  it.effect(
    "does not hide the result of a turn that ends before the acceptance is written",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* awaitingSession(agent)
      world.server.dropsReplyTo.add("turn/start")
      const sending = yield* Effect.fork(deliver(id, "more"))
      yield* TestClock.adjust(10)
      yield* agent(id).hook("UserPromptSubmit", { prompt: "more" })
      yield* agent(id).finish(finished("second"))
      expect(yield* hurry(Fiber.join(sending), 1000)).toMatchObject({ status: "awaiting", note: "second" })
      expect(yield* said(id)).toEqual(["task", "more"])
    })
  )

  it.effect(
    "never resends a message that it can't confirm",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* launch({ prompt: "task" })
      world.server.dropsReplyTo.add("turn/steer")
      expect((yield* hurry(Effect.flip(deliver(id, "more")), 1000))._tag).toBe("DeliveryUnconfirmed")
      yield* agent(id).finish(finished("done"))
      yield* deliver(id, "last")
      expect(yield* texts(agent(id))).toEqual(["task", "more", "last"])
      expect(yield* said(id)).toEqual(["task", "more", "last"])
    })
  )

  const failures = {
    SocketRefused: ({ server }) => Effect.sync(server.kill),
    ServerSilent: ({ server }) => Effect.sync(() => Object.assign(server, { silent: true })),
    RpcFailed: ({ server }) => Effect.sync(() => server.refuses.add("turn/start")),
    SessionStopped: (_, id) => stop(id)
  }
  for (const [tag, cause] of Object.entries(failures)) {
    it.effect(
      `${tag} delivers nothing, has no fallback and keeps the note`,
      withFakes(function* ({ world, agent }) {
        const { id } = yield* awaitingSession(agent)
        yield* cause(world, id)
        expect((yield* hurry(Effect.flip(deliver(id, "more")), 1000))._tag).toBe(tag)
        expect(world.server.run).toBe(1)
        expect(yield* texts(agent(id))).toEqual(["task"])
        expect(yield* said(id)).toEqual(["task"])
        expect(yield* showSession(id)).toMatchObject({ status: "awaiting", note: "first note", unread: 0 })
      })
    )
  }

  it.effect(
    "a Stop that races with a steer publishes nothing, so `wait` gives the steer's result",
    withFakes(function* ({ agent }) {
      const { id } = yield* launch({ prompt: "task" })
      yield* agent(id).declare(finished("stale"))
      yield* deliver(id, "more")
      expect(yield* agent(id).hook("Stop")).toBe("")
      const waiting = yield* Effect.fork(waitFor([id], null))
      yield* TestClock.adjust("1 minute")
      yield* agent(id).finish(finished("fresh"))
      expect((yield* Fiber.join(waiting))[0].note).toBe("fresh")
    })
  )
})

describe("reconciling", () => {
  const endings = {
    "a failed turn": [({ server }, thread) => server.endTurn(thread, "failed", "quota"), "error", "quota"],
    "an interrupted turn": [({ server }, thread) => server.endTurn(thread, "interrupted"), "asking", "interrupted"],
    "a turn that ran no Stop hook": [
      ({ server }, thread) => server.endTurn(thread, "completed"),
      "asking",
      "spex doctor"
    ],
    "a dead server": [({ server }) => server.kill(), "error", "server ended"],
    "a reboot": [
      ({ server, processes }) => {
        server.kill()
        processes.boot = "boot-2"
        processes.ownPid = processes.start("node").pid
      },
      "error",
      "server ended"
    ],
    "a restarted server": [
      ({ server }) => {
        server.kill()
        server.spawn(["codex"])
      },
      "error",
      "server ended"
    ]
  }
  for (const [name, [end, status, note]] of Object.entries(endings)) {
    it.effect(
      `${name} reads ${status}, once`,
      withFakes(function* ({ world, agent }) {
        const { id } = yield* launch({ prompt: "task" })
        end(world, yield* agent(id).thread)
        const views = yield* hurry(Effect.all([showSession(id), showSession(id)], { concurrency: 2 }))
        for (const view of views) expect(view).toMatchObject({ status, note: expect.stringContaining(note) })
        expect(world.notifications).toHaveLength(1)
      })
    )
  }

  it.effect(
    "the previous turn's failure is not taken for that of a turn that Codex hasn't shown yet",
    withFakes(function* ({ agent }) {
      const { id } = yield* launch({ prompt: "task" })
      Object.assign(yield* agent(id).thread, {
        running: false,
        turn: { id: "earlier", status: "failed", error: "old" }
      })
      expect((yield* showSession(id)).status).toBe("active")
    })
  )

  it.effect(
    "a silent server is shown as down within the deadline, and nothing is guessed",
    withFakes(function* ({ world }) {
      const { id } = yield* launch({ prompt: "task" })
      world.server.silent = true
      const showing = yield* Effect.fork(showSession(id))
      yield* TestClock.adjust("8 seconds")
      expect(yield* Fiber.join(showing)).toMatchObject({ status: "active", liveness: "online", server: "down" })
    })
  )

  it.effect(
    "`wait` gives up at its timeout",
    withFakes(function* () {
      const { id } = yield* launch({ prompt: "task" })
      expect(yield* hurry(Effect.flip(waitFor([id], 5)))).toMatchObject({ _tag: "WaitTimeout", ids: [id] })
    })
  )
})
