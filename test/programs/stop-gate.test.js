import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { handleHook } from "../../src/programs/hooks/handle.ts"
import { showSession } from "../../src/programs/observe/sessions.ts"
import { close } from "../../src/programs/session/close.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { stop } from "../../src/programs/session/stop.ts"
import { Locks } from "../../src/services/index.ts"
import { finished, withFakes } from "../support/fakes.js"

const ask = { kind: "ask", proposal: null, note: "Which one?" }

describe("the Stop gate", () => {
  const objections = [
    ["nothing declared", null, {}, "You have not said", "my last words"],
    ["merge over a dirty tree", finished("n", "merge"), { ahead: 1, uncommitted: ["a.txt"] }, "a.txt", "a.txt"],
    ["merge with nothing ahead", finished("n", "merge"), {}, "no commits", "no commits"],
    ["merge of work that has landed", finished("n", "merge"), { landed: true }, "already landed", "already landed"],
    ["merge with commits off the branch", finished("n", "merge"), { ahead: 1, stray: 1 }, "outside", "outside"],
    ["close over commits", finished("n", "close"), { ahead: 2 }, "2 unlanded commits", "2 unlanded commits"],
    ["close over an untracked file", finished("n", "close"), { uncommitted: ["x"] }, "1 uncommitted", "1 uncommitted"]
  ]
  for (const [name, declaration, work, reason, note] of objections) {
    it.effect(
      `${name}: blocks once, then writes asking`,
      withFakes(function* ({ world, agent }) {
        const { id, worktree } = yield* launch({ prompt: "task" })
        world.git.worktrees.set(worktree, work)
        if (declaration) yield* agent(id).declare(declaration)
        const reply = JSON.parse(yield* agent(id).hook("Stop", { stop_hook_active: false }))
        expect(reply).toEqual({ decision: "block", reason: expect.stringContaining(reason) })
        expect((yield* showSession(id)).status).toBe("active")

        expect(yield* agent(id).hook("Stop", { stop_hook_active: true, last_assistant_message: "my last words" })).toBe(
          ""
        )
        expect(yield* showSession(id)).toMatchObject({
          status: "asking",
          proposal: null,
          note: expect.stringContaining(note)
        })
      })
    )
  }

  const accepted = [
    [finished("n", "merge"), { ahead: 1 }, { status: "awaiting", proposal: "merge" }],
    [finished("n", "close"), {}, { status: "awaiting", proposal: "close" }],
    [finished("n"), { uncommitted: ["x"] }, { status: "awaiting", proposal: null }],
    [ask, { uncommitted: ["x"] }, { status: "asking", note: "Which one?" }]
  ]
  for (const [declaration, work, expected] of accepted) {
    it.effect(
      `publishes ${declaration.kind} proposing ${declaration.proposal} once, though tools and another Stop follow it`,
      withFakes(function* ({ world, agent }) {
        const { id, worktree } = yield* launch({ prompt: "task" })
        world.git.worktrees.set(worktree, work)
        yield* agent(id).declare(declaration)
        yield* agent(id).hook("PostToolUse", { tool_name: "Bash", tool_input: { command: "ls" } })
        expect(yield* agent(id).hook("Stop", { stop_hook_active: false })).toBe("")
        expect(yield* agent(id).hook("Stop", { stop_hook_active: true })).toBe("")
        expect(yield* showSession(id)).toMatchObject(expected)
        expect(world.store.timelines.get(id).filter(({ type }) => type === "status")).toHaveLength(1)
      })
    )
  }

  it.effect(
    "lets the agent go when git fails, and records the failure",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* launch({ prompt: "task" })
      yield* agent(id).declare(finished("n", "merge"))
      world.git.broken = true
      yield* agent(id).finish()
      expect(yield* showSession(id)).toMatchObject({
        status: "asking",
        note: expect.stringContaining("could not be checked"),
        hookFailure: { event: "Stop", detail: expect.stringContaining("git work failed") }
      })
    })
  )

  it.effect(
    "logs a failure that no record can take, and a payload that it can't read",
    withFakes(function* ({ world, agent }) {
      const { id } = yield* launch({ prompt: "task" })
      yield* agent(id).declare(finished("n"))
      world.store.failingWrites = 2
      expect(yield* agent(id).hook("Stop")).toBe("")
      expect(yield* handleHook({ surface: "codex", payload: "{", launchedAs: null })).toBe("")
      expect(world.hookFailures).toEqual([
        expect.stringContaining("no space left"),
        expect.stringContaining("not valid JSON")
      ])
    })
  )

  it.effect(
    "goes by the payload's session, not by an inherited variable, and never waits for the ticket",
    withFakes(function* ({ agent }) {
      const [a, b] = [yield* launch({ prompt: "a" }), yield* launch({ prompt: "b" })]
      yield* agent(b.id).declare(finished("from b"))
      yield* Effect.scoped(
        Effect.zipRight(
          (yield* Locks).acquireTicket(b.id),
          handleHook({
            surface: "codex",
            launchedAs: a.id,
            payload: JSON.stringify({ hook_event_name: "Stop", session_id: b.nativeId, cwd: b.worktree })
          })
        )
      )
      expect([(yield* showSession(a.id)).note, (yield* showSession(b.id)).note]).toEqual([null, "from b"])
    })
  )
})

describe("stop and close", () => {
  it.effect(
    "a stop keeps a declaration, leaves other turns running, and can be repeated",
    withFakes(function* ({ world, agent }) {
      const [a, b] = [yield* launch({ prompt: "a" }), yield* launch({ prompt: "b" })]
      yield* agent(a.id).declare(finished("just in time"))
      const stopped = yield* stop(a.id)
      expect(stopped).toMatchObject({ status: "awaiting", note: "just in time", liveness: "offline", stopped: true })
      expect([(yield* agent(a.id).thread).loaded, (yield* agent(b.id).thread).running]).toEqual([false, true])
      expect(yield* stop(a.id)).toEqual(stopped)
      expect(world.store.timelines.get(a.id).filter(({ type }) => type === "stopped")).toHaveLength(1)
    })
  )

  it.effect(
    "a stop that can't reach a live server does not claim to have worked",
    withFakes(function* ({ world }) {
      const { id } = yield* launch({ prompt: "task" })
      world.server.refusesConnections = true
      expect((yield* Effect.flip(stop(id)))._tag).toBe("SocketRefused")
      expect((yield* showSession(id)).stopped).toBe(false)
    })
  )

  it.effect(
    "a close keeps work that the agent writes while it is being stopped",
    withFakes(function* ({ world }) {
      const { id, worktree } = yield* launch({ prompt: "task" })
      world.before("thread/archive", () =>
        Effect.sync(() => world.git.worktrees.set(worktree, { uncommitted: ["late"] }))
      )
      expect((yield* Effect.flip(close(id, false)))._tag).toBe("UnlandedWork")
      expect(world.git.worktrees.has(worktree)).toBe(true)
    })
  )
})
