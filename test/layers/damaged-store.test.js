import * as fs from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { identityOf } from "../../src/domain/record/identity.ts"
import { promise } from "../../src/domain/record/outbox.ts"
import { amend, remark } from "../../src/domain/record/transition.ts"
import { Project, SessionStore, StoreRepair } from "../../src/services/index.ts"
import { makeFakes } from "../../src/testing.ts"
import { ScratchLive, sampleSession } from "../support/store.js"

const files = Effect.map(Project, ({ stateDir }) => ({
  record: `${stateDir}/sessions/one.json`,
  timeline: `${stateDir}/runs/one/timeline.jsonl`,
  identity: `${stateDir}/runs/one/identity.json`,
  kept: () =>
    fs.readdirSync(`${stateDir}/damaged/one`).map((name) => fs.readFileSync(`${stateDir}/damaged/one/${name}`, "utf8"))
}))

/** Each gives a layer, and ways to spoil session "one": its record, and the last event of its timeline. */
const fake = () => {
  const { layer, world } = makeFakes()
  const timeline = Effect.sync(() => {
    world.store.timelines.set("one", world.store.timelines.get("one").slice(0, -1))
    world.store.corruptTimelines.add("one")
  })
  return { layer, record: Effect.sync(() => world.store.corrupt.add("one")), timeline }
}
const live = () => ({
  layer: ScratchLive,
  record: Effect.map(files, ({ record }) => fs.truncateSync(record, 20)),
  timeline: Effect.map(files, ({ timeline }) => fs.truncateSync(timeline, fs.statSync(timeline).size - 5))
})

const withSession = (make, body) => () => {
  const { layer, ...spoil } = make()
  return Effect.gen(function* () {
    const store = { ...(yield* SessionStore), ...(yield* StoreRepair) }
    for (const id of ["one", "two"]) yield* store.create({ session: sampleSession(id, { node: id }), events: [] })
    yield* store.update("one", amend({ agent: { nativeId: "a/thread" } }))
    for (const text of ["first", "second"]) yield* store.update("one", remark(text))
    yield* Effect.gen(() => body(store, spoil))
  }).pipe(Effect.provide(layer))
}

const texts = (events) => events.map(({ text }) => text)
const lost = expect.stringContaining("Part of this log was lost")

describe.each([
  ["fake", fake],
  ["live", live]
])("a damaged SessionStore, %s", (_, make) => {
  const contract = (name, body) => it.live(name, withSession(make, body))

  contract("still knows what a damaged record owned, and what was said", function* (store, spoil) {
    const identity = identityOf(yield* store.read("one"))
    yield* spoil.record
    const { sessions, damaged, corrupt } = yield* store.list
    expect(sessions.map(({ id }) => id)).toEqual(["two"])
    expect(damaged).toEqual([{ id: "one", error: corrupt[0], garbled: true, identity, nativeIds: ["a/thread"] }])
    expect(texts((yield* store.salvage("one")).events)).toEqual(["first", "second"])
  })

  contract("replaces a damaged record, and keeps its timeline", function* (store, spoil) {
    const session = yield* store.read("one")
    yield* spoil.record
    const kept = yield* store.replace(session)
    expect([yield* store.read("one"), (yield* store.list).damaged]).toEqual([session, []])
    expect(texts(yield* store.timeline("one"))).toEqual(["first", "second", expect.stringContaining(kept)])
  })

  contract("mends a timeline, and says that a queued message went with it", function* (store, spoil) {
    yield* store.update("one", promise({ id: "m", text: "queued" }))
    yield* spoil.timeline
    expect((yield* Effect.flip(store.timeline("one")))._tag).toBe("RecordCorrupt")
    expect(texts((yield* store.salvage("one")).events)).toEqual(["first", "second"])
    for (const _ of [1, 2]) yield* store.mendTimeline("one")
    expect(texts(yield* store.timeline("one"))).toEqual([
      "first",
      "second",
      lost,
      expect.stringContaining("Send it again")
    ])
    expect((yield* store.read("one")).agent.outbox).toEqual([])
  })
})

describe("a damaged SessionStore on disk", () => {
  const onDisk = (name, body) => it.live(name, withSession(live, body))

  for (const [name, spoil, readable] of [
    ["cut inside a line", (text) => text.slice(0, -5), ["first"]],
    ["cut between lines", (text) => text.slice(0, text.indexOf("\n") + 1), ["first"]],
    ["emptied", () => "", []],
    ["garbled in place", (text) => `\0\0${text.slice(2)}`, ["second"]],
    ["made longer", (text) => `junk\n${text}`, ["first", "second"]],
    ["removed", () => null, []]
  ]) {
    onDisk(`takes new events after a timeline was ${name}, and still knows of the damage`, function* (store) {
      const { timeline, kept } = yield* files
      const spoiled = spoil(fs.readFileSync(timeline, "utf8"))
      spoiled === null ? fs.rmSync(timeline) : fs.writeFileSync(timeline, spoiled)
      const salvaged = Effect.map(store.salvage("one"), ({ events, damage }) => [texts(events), damage?.file])
      expect(yield* salvaged).toEqual([readable, timeline])
      yield* store.update("one", remark("third"))
      expect(yield* salvaged).toEqual([[...readable, "third"], timeline])
      yield* store.mendTimeline("one")
      expect(texts(yield* store.timeline("one"))).toEqual([...readable, "third", lost])
      expect(kept()).toEqual([expect.stringContaining(spoiled ?? "third")])
    })
  }

  onDisk("puts back a lost identity at the next write, and otherwise leaves that file alone", function* (store) {
    const { identity } = yield* files
    fs.writeFileSync(identity, "{")
    yield* store.update("one", amend({ updatedAt: "a" }))
    const { ino } = fs.statSync(identity)
    yield* store.update("one", amend({ updatedAt: "b" }))
    expect([(yield* store.identity("one")).node, fs.statSync(identity).ino]).toEqual(["one", ino])
  })

  onDisk("doesn't call a later release's record garbled", function* (store) {
    fs.writeFileSync((yield* files).record, '{"version":99}')
    expect((yield* store.list).damaged).toMatchObject([{ id: "one", garbled: false }])
  })
})
