import { Effect, Schedule } from "effect"
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest"
import { AppServer } from "../../src/services/index.ts"
import { makeFakes } from "../../src/testing.ts"
import { codex, openProject } from "../support/project.js"

const fake = async () => {
  const { world, layer } = makeFakes()
  return { cwd: "/repo", layer, kill: async () => world.server.kill(), close: async () => {} }
}

const live = async () => {
  const project = await openProject()
  // The live layer hands this process's environment to the server, so it has to be the scratch one.
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined)
  for (const [name, value] of Object.entries(project.env)) vi.stubEnv(name, value)
  project.model.on("keep going", [() => new Promise(() => {})])
  const close = () => project.close().finally(vi.unstubAllEnvs)
  return { cwd: project.repo, layer: project.layer(), kill: project.killServer, close }
}

const tagOf = (effect) => Effect.map(Effect.flip(effect), ({ _tag }) => _tag)
const until = (effect, holds) => Effect.retry(Effect.filterOrFail(effect, holds), Schedule.spaced(25))

describe.each([
  ["fake", fake],
  ["live", live]
])("AppServer, %s", (_, open) => {
  let subject
  beforeAll(async () => {
    subject = await open()
  })
  afterAll(() => subject.close())

  const contract = (name, body) =>
    it(name, () =>
      Effect.runPromise(
        Effect.flatMap(AppServer, (server) => Effect.gen(() => body(server))).pipe(
          Effect.scoped,
          Effect.provide(subject.layer)
        )
      )
    )

  const settings = () => ({
    cwd: subject.cwd,
    model: null,
    sandbox: null,
    approvalPolicy: null,
    developerInstructions: "",
    config: {}
  })

  const runningTurn = (server) =>
    Effect.gen(function* () {
      yield* server.ensure([codex])
      const connection = yield* server.connect
      const thread = yield* connection.startThread(settings())
      const turn = yield* connection.startTurn(thread, { id: "first", text: "keep going" })
      yield* until(connection.savedMessages(thread, ["first"]), ({ size }) => size === 1)
      return { connection, thread, turn }
    })

  contract("refuses everything until it is started", function* (server) {
    expect([(yield* server.status).verdict, yield* server.stop]).toEqual(["dead", false])
    expect([yield* tagOf(server.prove), yield* tagOf(server.connect)]).toEqual(["SocketRefused", "SocketRefused"])
  })

  contract("starts one server with a version-4 receipt, for one command", function* (server) {
    const [first, second] = yield* Effect.all([server.ensure([codex]), server.ensure([codex])], { concurrency: 2 })
    expect(first.receipt).toMatchObject({ version: 4, group: first.receipt.pid })
    expect([second, yield* server.prove]).toEqual([first, first])
    expect(yield* tagOf(server.ensure([codex, "--other"]))).toBe("ServerMismatch")
  })

  contract("has saved nothing of a thread before its first turn", function* (server) {
    const connection = yield* server.connect
    const thread = yield* connection.startThread(settings())
    expect([yield* connection.threadState(thread), yield* connection.lastTurn(thread)]).toEqual(["idle", null])
    expect([yield* connection.anyThreadLoaded, (yield* connection.savedMessages(thread, ["x"])).size]).toEqual([
      true,
      0
    ])
    expect(yield* tagOf(connection.loadThread(thread, settings()))).toBe("ThreadMissing")
    yield* connection.releaseThread(thread)
    expect(yield* connection.threadState(thread)).toBe("notLoaded")
  })

  contract("steers only the running turn, and drops an unread steer when that is interrupted", function* (server) {
    const { connection, thread, turn } = yield* runningTurn(server)
    expect(yield* connection.runningAmong([thread])).toEqual(new Set([thread]))
    expect([yield* connection.threadState(thread), yield* connection.lastTurn(thread)]).toEqual([
      "running",
      { id: turn, status: "open", error: null }
    ])
    expect(yield* connection.steerTurn(thread, "another", { id: "wrong", text: "x" })).toBe(false)
    expect(yield* connection.steerTurn(thread, turn, { id: "steer", text: "x" })).toBe(true)
    expect(yield* connection.startTurn(thread, { id: "joined", text: "x" })).toBe(turn)

    yield* connection.interruptTurn(thread, turn)
    yield* until(connection.threadState(thread), (state) => state === "idle")
    expect(yield* connection.runningAmong([thread])).toEqual(new Set())
    yield* until(connection.lastTurn(thread), ({ status }) => status === "interrupted")
    expect(yield* connection.steerTurn(thread, turn, { id: "late", text: "x" })).toBe(false)
    expect([...(yield* connection.savedMessages(thread, ["first", "wrong", "steer", "late"]))]).toEqual(["first"])
  })

  contract("releases a thread in the middle of a turn, twice over, and loads it again", function* (server) {
    const { connection, thread } = yield* runningTurn(server)
    yield* Effect.repeatN(connection.releaseThread(thread), 1)
    expect([yield* connection.threadState(thread), (yield* connection.lastTurn(thread)).status]).toEqual([
      "notLoaded",
      "interrupted"
    ])
    expect(yield* tagOf(connection.startTurn(thread, { id: "x", text: "x" }))).toBe("ThreadUnloaded")
    yield* connection.loadThread(thread, settings())
    expect(yield* connection.threadState(thread)).toBe("idle")
  })

  contract("is dead after SIGKILL, and comes back as a new generation with the cut turn left open", function* (server) {
    const { connection, thread, turn } = yield* runningTurn(server)
    const before = yield* server.prove
    yield* Effect.promise(subject.kill)
    expect((yield* server.status).verdict).toBe("dead")
    expect([yield* tagOf(connection.threadState(thread)), yield* tagOf(server.connect)]).toEqual([
      "SocketRefused",
      "SocketRefused"
    ])

    expect((yield* server.ensure([codex])).socketIdentity).not.toBe(before.socketIdentity)
    const next = yield* server.connect
    expect([yield* next.threadState(thread), yield* next.lastTurn(thread)]).toEqual([
      "notLoaded",
      { id: turn, status: "open", error: null }
    ])
    expect([yield* server.stop, (yield* server.status).verdict]).toEqual([true, "dead"])
  })

  contract("starts no server while it is kept stopped", function* (server) {
    yield* server.ensure([codex])
    const starting = yield* Effect.scoped(
      Effect.gen(function* () {
        expect(yield* server.keepStopped).toBe(true)
        const starting = yield* Effect.fork(server.ensure([codex]))
        yield* Effect.sleep(300)
        expect((yield* server.status).verdict).toBe("dead")
        return starting
      })
    )
    yield* starting
    expect((yield* server.status).verdict).toBe("alive")
  })
})
