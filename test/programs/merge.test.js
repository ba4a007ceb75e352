import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { merge } from "../../src/programs/landing/merge.ts"
import { close } from "../../src/programs/session/close.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { Landing, SessionStore } from "../../src/services/index.ts"
import { awaitingSession, hurry, withFakes } from "../support/fakes.js"
import { flat } from "../support/record.js"

const head = "abc1234".padEnd(40, "0")
const stored = (id) => Effect.flatMap(SessionStore, (store) => Effect.map(store.read(id), flat))

const withCommit = ({ world, agent }, work = {}) =>
  Effect.tap(awaitingSession(agent), ({ worktree }) => world.git.worktrees.set(worktree, { head, ahead: 1, ...work }))

describe("merge", () => {
  it.effect(
    "checks before it lands, and records the landing",
    withFakes(function* (fakes) {
      const { id } = yield* withCommit(fakes)
      fakes.world.files.set("/repo/spex.json", '{"check": "make test"}')
      expect(yield* merge(id, { expect: "ABC1234" })).toMatchObject({ base: "main", commit: head, checked: true })
      const order = ["landing.plan", "processes.shell", "landing.land"]
      expect(fakes.world.calls.filter((call) => order.includes(call))).toEqual(order)
      expect((yield* stored(id)).landed).toEqual({ head, commit: head })
    })
  )

  it.effect(
    "closes the session afterwards if asked",
    withFakes(function* (fakes) {
      const { id } = yield* withCommit(fakes)
      expect(yield* hurry(merge(id, { close: true }))).toMatchObject({ checked: false, closed: { id, rescued: [] } })
      expect([yield* (yield* SessionStore).ids, fakes.world.git.worktrees.size]).toEqual([[], 0])
    })
  )

  for (const [tag, work, options] of [
    ["UncommittedWork", { uncommitted: ["a.txt"] }, {}],
    ["NothingToMerge", { head: null }, {}],
    ["HeadMoved", {}, { expect: "fff1234" }]
  ]) {
    it.effect(
      `lands nothing on ${tag}`,
      withFakes(function* (fakes) {
        const { id } = yield* withCommit(fakes, work)
        expect((yield* Effect.flip(merge(id, options)))._tag).toBe(tag)
        expect(fakes.world.calls).not.toContain("landing.land")
      })
    )
  }

  it.effect(
    "gives up with BaseMoved when it is overtaken three times",
    withFakes(function* (fakes) {
      const { id } = yield* withCommit(fakes)
      const overtaken = { ...(yield* Landing), land: () => Effect.succeed(null) }
      expect((yield* merge(id).pipe(Effect.provideService(Landing, overtaken), Effect.flip))._tag).toBe("BaseMoved")
      expect(fakes.world.calls.filter((call) => call === "landing.plan")).toHaveLength(3)
      expect((yield* stored(id)).landed).toBe(null)
    })
  )
})

it.effect(
  "a node has one holder until that session closes, and a refused launch leaves nothing",
  withFakes(function* ({ world, agent }) {
    world.files.set("/repo/.spec/auth/spec.md", "Tokens expire.")
    const { id, node } = yield* awaitingSession(agent, { prompt: "Fix [[auth]]" })
    expect(node).toBe("auth")
    expect(yield* Effect.flip(launch({ prompt: "Also [[auth]]" }))).toMatchObject({
      _tag: "NodeClaimed",
      sessionId: id
    })
    expect(yield* Effect.flip(launch({ prompt: "[[auht]]" }))).toMatchObject({ _tag: "UnknownNode", near: ["auth"] })
    expect([yield* (yield* SessionStore).ids, world.git.worktrees.size]).toEqual([[id], 1])
    yield* hurry(close(id))
    expect((yield* launch({ prompt: "Also [[auth]]" })).node).toBe("auth")
  })
)
