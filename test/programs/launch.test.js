import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { listSessions, showSession } from "../../src/programs/observe/sessions.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { resume } from "../../src/programs/session/resume.ts"
import { HookPlane, Reporter, SessionStore } from "../../src/services/index.ts"
import { hurry, withFakes } from "../support/fakes.js"

const only = Effect.map(listSessions(), ({ sessions }) => {
  expect(sessions).toHaveLength(1)
  return sessions[0]
})
const savedTexts = ({ server }) => [...server.threads.values()].flatMap(({ saved }) => saved.map(({ text }) => text))
const foreignHook = { key: "theirs", command: "make lint", hash: "", enabled: true, trusted: false }
const distrusted = ({ hooks }) => hooks.map((hook) => ({ ...hook, trusted: false }))

describe("launch", () => {
  const refusals = {
    CommandMissing: ({ processes }) => processes.missingCommands.add("codex"),
    SpawnRefused: ({ server }) => Object.assign(server, { refusesSpawn: true }),
    NotLoggedIn: ({ server }) => Object.assign(server, { loggedIn: false }),
    HooksWouldNotRun: ({ server }) =>
      Object.assign(server.hooks, { hooks: [...distrusted(server.hooks), foreignHook] }),
    GitFailed: ({ git }) => Object.assign(git, { broken: true }),
    StoreFailed: ({ store }) => Object.assign(store, { failingWrites: 1 })
  }
  for (const [tag, cause] of Object.entries(refusals)) {
    it.effect(
      `${tag} leaves no record, worktree, thread or ticket`,
      withFakes(function* ({ world }) {
        cause(world)
        expect((yield* Effect.flip(launch({ prompt: "task" })))._tag).toBe(tag)
        expect(
          [world.store.entries, world.git.worktrees, world.server.threads, world.store.locks].map(({ size }) => size)
        ).toEqual([0, 0, 0, 0])
      })
    )
  }

  it.effect(
    "gives a thread the trust of its own hooks and of those that the user trusts, and never the bypass",
    withFakes(function* ({ world, agent }) {
      const inFile = (hook, key) => ({ ...hook, key: `/repo/.codex/hooks.json:${key}` })
      const ours = world.server.hooks.hooks.map((hook, index) => inFile(hook, index))
      const trustedKeys = Effect.gen(function* () {
        const { config } = (yield* agent((yield* launch({ prompt: "task" })).id).thread).settings
        expect(config).not.toHaveProperty("bypass_hook_trust")
        return Object.keys(config.hooks.state).map((key) => key.split(":").at(-1))
      })
      const ourKeys = ours.map((_, index) => String(index))
      world.server.hooks = { problems: [], hooks: [...ours, inFile(foreignHook, "theirs")] }
      expect(yield* trustedKeys).toEqual(ourKeys)
      world.server.hooks = {
        problems: [],
        hooks: [...distrusted({ hooks: ours }), inFile({ ...foreignHook, trusted: true }, "theirs")]
      }
      expect(yield* trustedKeys).toEqual([...ourKeys, "theirs"])
    })
  )

  it.effect(
    "refuses a launcher whose command is not the running server's",
    withFakes(function* ({ world }) {
      yield* launch({ prompt: "task" })
      world.files.set("/repo/spex.json", '{"launchers":{"work":{"harness":"codex-headless","command":"work-codex"}}}')
      expect((yield* Effect.flip(launch({ prompt: "task", launcher: "work" })))._tag).toBe("ServerMismatch")
    })
  )

  for (const method of ["thread/start", "turn/start"]) {
    it.effect(
      `a refused ${method} leaves an error with the exit code and no worktree, and resume delivers the prompt`,
      withFakes(function* ({ world }) {
        world.server.refuses.add(method)
        const error = yield* Effect.flip(launch({ prompt: "task" }))
        expect([error._tag, error.method]).toEqual(["RpcFailed", method])
        const failed = yield* only
        expect(failed).toMatchObject({ status: "error", note: expect.stringContaining("exit code 4") })
        expect(world.git.worktrees.size).toBe(0)
        expect(world.calls.filter((call) => call === "processes.runSelf")).toHaveLength(1)

        world.server.refuses.clear()
        expect((yield* resume(failed.id)).status).toBe("active")
        expect(world.git.worktrees.size).toBe(1)
        expect(savedTexts(world)).toEqual(["task"])
      })
    )
  }

  it.effect(
    "when the server dies between thread/start and turn/start, resume starts a new thread, says so and delivers once",
    withFakes(function* ({ world }) {
      world.before("turn/start", (call) => Effect.sync(() => call === 1 && world.server.kill()))
      expect((yield* Effect.flip(launch({ prompt: "task" })))._tag).toBe("DeliveryUnconfirmed")
      const failed = yield* only
      const notices = []
      const notice = (text) => Effect.sync(() => notices.push(text))
      const resumed = yield* Effect.updateService(resume(failed.id), Reporter, (reports) => ({ ...reports, notice }))
      expect(resumed.status).toBe("active")
      expect(resumed.nativeId).not.toBe(failed.nativeId)
      expect(notices.join()).toContain("new thread")
      yield* resume(failed.id)
      expect(savedTexts(world)).toEqual(["task"])
    })
  )

  it.effect(
    "when the reply to turn/start comes too late, there is one thread and one prompt",
    withFakes(function* ({ world }) {
      world.server.dropsReplyTo.add("turn/start")
      expect((yield* hurry(launch({ prompt: "task" }), 1000)).status).toBe("active")
      expect(world.server.threads.size).toBe(1)
      expect(savedTexts(world)).toEqual(["task"])
    })
  )

  it.effect(
    "a non-zero exit leaves a declaration untouched",
    withFakes(function* ({ world }) {
      const plane = yield* HookPlane
      world.server.refuses.add("thread/items/list")
      world.before("thread/items/list", () => {
        const [{ session }] = world.store.entries.values()
        return Effect.orDie(plane.declare(session, { version: 1, kind: "done", proposal: null, note: "quick" }))
      })
      expect((yield* Effect.flip(launch({ prompt: "task" })))._tag).toBe("RpcFailed")
      expect(yield* only).toMatchObject({ status: "awaiting", note: "quick" })
      expect(world.git.worktrees.size).toBe(1)
    })
  )

  it.effect(
    "says so when it is interrupted after the prompt has gone",
    withFakes(function* ({ world }) {
      const [reached, notices] = [yield* Effect.makeLatch(), []]
      const notice = (text) => Effect.sync(() => notices.push(text))
      world.before("thread/items/list", () => Effect.zipRight(reached.open, Effect.never))
      const launching = yield* Effect.fork(
        Effect.updateService(launch({ prompt: "task" }), Reporter, (reports) => ({ ...reports, notice }))
      )
      yield* Effect.zipRight(reached.await, Fiber.interrupt(launching))
      expect(notices).toEqual([expect.stringContaining(`${(yield* only).id.slice(0, 6)} had already started`)])
    })
  )

  it.effect(
    "is held to the same fence as resume, before the prompt is sent",
    withFakes(function* ({ world }) {
      const rival = Effect.sync(() => {
        const [nativeId] = world.server.threads.keys()
        world.store.identities.set("other", { agent: { nativeId } })
        world.store.corrupt.add("other")
      })
      world.before("server.prove", () => rival)
      expect((yield* Effect.flip(launch({ prompt: "task" }))).message).toContain("other.json")
      expect(savedTexts(world)).toEqual([])
    })
  )

  it.effect(
    "reads `active` while it holds the ticket, and `error` once it has been killed",
    withFakes(function* ({ world }) {
      const reached = yield* Effect.makeLatch()
      world.before("processes.runSelf", () => Effect.zipRight(reached.open, Effect.never))
      yield* Effect.fork(launch({ prompt: "task" }))
      yield* reached.await
      const { id, status } = yield* only
      expect(status).toBe("active")

      world.processes.table.delete(world.processes.ownPid)
      world.processes.ownPid = world.processes.start("node").pid
      expect((yield* showSession(id)).status).toBe("error")
      expect((yield* (yield* SessionStore).timeline(id))[0].text).toBe("task")
    })
  )
})
