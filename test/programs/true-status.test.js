import { describe, expect, it } from "@effect/vitest"
import { Effect, TestClock } from "effect"
import { RpcFailed, SpawnRefused } from "../../src/domain/errors/index.ts"
import { errorIn, errorLine } from "../../src/domain/errors/transfer.ts"
import { amend } from "../../src/domain/record/transition.ts"
import { handleHook } from "../../src/programs/hooks/handle.ts"
import { conversation, listSessions, showSession } from "../../src/programs/observe/sessions.ts"
import { waitFor } from "../../src/programs/observe/wait.ts"
import { approve } from "../../src/programs/session/approvals.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { Harnesses, Panes, Processes, SessionStore, Supervisor } from "../../src/services/index.ts"
import { finished, hurry, withFakes } from "../support/fakes.js"

describe("a reader", () => {
  it.effect(
    "gives Codex's refusal, and never `still working`, when it can't learn how a turn ended",
    withFakes(function* ({ world, agent }) {
      const [failed, other] = [yield* launch({ prompt: "a" }), yield* launch({ prompt: "b" })]
      world.server.endTurn(yield* agent(failed.id).thread, "failed", "quota")
      world.server.refuses.add("thread/turns/list")
      expect((yield* listSessions()).sessions).toMatchObject([
        { id: failed.id, statusError: { tag: "RpcFailed" } },
        { id: other.id, status: "active", statusError: null }
      ])
      for (const seconds of [null, 0.1]) {
        expect((yield* hurry(Effect.flip(waitFor([failed.id], seconds))))._tag).toBe("RpcFailed")
      }
    })
  )

  it.effect(
    "asks about many running turns at once while the supervisor follows them, and still finds the one that failed",
    withFakes(function* ({ world, agent }) {
      const [failed] = yield* Effect.replicateEffect(launch({ prompt: "task" }), 20)
      world.server.endTurn(yield* agent(failed.id).thread, "failed", "quota")
      const threadsRead = (pid) =>
        Effect.gen(function* () {
          world.calls.length = 0
          const supervisor = { ...(yield* Supervisor), pid: Effect.succeed(pid) }
          const { sessions } = yield* Effect.provideService(listSessions(), Supervisor, supervisor)
          expect(sessions.filter(({ status }) => status !== "active")).toMatchObject([
            { id: failed.id, status: "error" }
          ])
          return world.calls.filter((name) => name === "thread/read").length
        })
      expect(yield* threadsRead(42)).toBeLessThan(4)
      expect(yield* threadsRead(null)).toBeGreaterThanOrEqual(19)
    })
  )

  it.effect(
    "waits through a refusal that passes",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* launch({ prompt: "task" })
      world.server.endTurn(yield* agent(id).thread, "failed", "quota")
      world.before("thread/turns/list", (call) =>
        Effect.sync(() => world.server.refuses[call === 1 ? "add" : "delete"]("thread/turns/list"))
      )
      expect(yield* hurry(waitFor([id], null))).toMatchObject([{ status: "error", statusError: null }])
    })
  )

  it.effect(
    "gives the true status of a turn that ended while the store took no writes, and stores it once it can",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* launch({ prompt: "task" })
      world.store.failingWrites = Number.POSITIVE_INFINITY
      yield* agent(id).finish(finished("all done"))
      expect(yield* hurry(waitFor([id], 5))).toMatchObject([
        { status: "awaiting", note: "all done", statusError: { tag: "StoreFailed" } }
      ])
      expect(world.notifications).toEqual([])

      world.store.failingWrites = 0
      expect(yield* showSession(id)).toMatchObject({ status: "awaiting", note: "all done", statusError: null })
      expect(world.notifications).toHaveLength(1)
    })
  )

  it.effect(
    "finds a lost turn that was sent by a clock that ran ahead",
    withFakes(function* ({ agent }) {
      yield* TestClock.setTime(2 * 3600_000)
      const { id } = yield* launch({ prompt: "task" })
      yield* TestClock.setTime(0)
      Object.assign(yield* agent(id).thread, { running: false })
      expect((yield* showSession(id)).status).toBe("error")
    })
  )
})

it.effect(
  "the log keeps an answer, unless it is a secret",
  withFakes(function* ({ world }) {
    const { id, nativeId: threadId } = yield* launch({ prompt: "task" })
    for (const [subject, secret, answer] of [
      ["Which store?", false, "DuckDB"],
      ["Password?", true, "hunter2"]
    ]) {
      const rest = { kind: "question", reason: null, cwd: null, mentions: [], terms: [] }
      world.server.requests.push({ key: subject, threadId, subject, secret, ...rest })
      yield* showSession(id)
      yield* approve(id, { answer })
    }
    expect((yield* conversation(id)).flatMap(({ type, text }) => (type === "notice" ? [text] : []))).toEqual([
      "Answered: DuckDB\nAsked: Which store?",
      "Answered: (a secret, which is not kept)\nAsked: Password?"
    ])
  })
)

it.effect(
  "a hook joins the record of a row that shares its surface under another id",
  withFakes(function* () {
    const [store, registry] = [yield* SessionStore, yield* Harnesses]
    const { id, worktree } = yield* launch({ prompt: "task" })
    const { launcher } = yield* store.read(id)
    yield* store.update(id, amend({ agent: { nativeId: null }, launcher: { ...launcher, harness: "zcode-fast" } }))
    const rows = [...registry.rows, { ...registry.rows.find((row) => row.id === "zcode"), id: "zcode-fast" }]
    const payload = JSON.stringify({ hook_event_name: "SessionStart", session_id: "sess_1", cwd: worktree })
    yield* Effect.provideService(handleHook({ surface: "zcode", payload, launchedAs: id }), Harnesses, {
      ...registry,
      rows
    })
    expect((yield* store.list).sessions).toMatchObject([{ id, origin: "dispatched", agent: { nativeId: "sess_1" } }])
  })
)

describe("a launch", () => {
  it.effect(
    "whose pane fails to open names the session, which goes on",
    withFakes(function* () {
      const open = () => new SpawnRefused({ command: "tmux", detail: "no server" })
      const error = yield* Effect.flip(
        Effect.updateService(launch({ prompt: "task", launcher: "codex" }), Panes, (panes) => ({ ...panes, open }))
      )
      const [{ id, status }] = (yield* listSessions()).sessions
      expect([error._tag, status]).toEqual(["PaneFailed", "active"])
      expect(error.message).toMatch(
        new RegExp(`Session ${id.slice(0, 6)} .*running.*no server.*resume ${id.slice(0, 6)}`)
      )
    })
  )

  it.effect(
    "whose one-shot process is killed gives that process's exit code",
    withFakes(function* () {
      const loadSelf = () => Effect.succeed(Effect.succeed({ exitCode: 137, stderr: "" }))
      const killed = Effect.updateService(launch({ prompt: "task" }), Processes, (all) => ({ ...all, loadSelf }))
      expect(yield* Effect.flip(killed)).toMatchObject({ _tag: "LaunchFailed", exitCode: 137 })
      expect((yield* listSessions()).sessions).toMatchObject([
        { status: "error", note: expect.stringContaining("137") }
      ])
    })
  )

  it("gets back the error of its one-shot process whole, and nothing from other output", () => {
    const sent = new RpcFailed({ method: "thread/start", detail: "two\nlines" })
    const received = errorIn(`a warning\n${errorLine(sent)}\n`, "3fa9c1ff")
    expect(received).toBeInstanceOf(RpcFailed)
    expect(received).toMatchObject({ method: "thread/start", message: sent.message, sessionId: "3fa9c1ff" })
    expect(["", "Killed", '{"_tag":"toString"}'].map((text) => errorIn(text, "id"))).toEqual([null, null, null])
  })
})
