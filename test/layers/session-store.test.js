import { spawn } from "node:child_process"
import { once } from "node:events"
import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Scope } from "effect"
import { buildSync } from "esbuild"
import { amend, remark, together } from "../../src/domain/record/transition.ts"
import { Locks, Project, SessionStore } from "../../src/services/index.ts"
import { makeFakes } from "../../src/testing.ts"
import { ScratchLive, sampleSession } from "../support/store.js"

const withSession = (layer, body) => () =>
  Effect.gen(function* () {
    const store = { ...(yield* SessionStore), ...(yield* Locks) }
    yield* store.create({ session: sampleSession("one"), events: [] })
    yield* Effect.gen(() => body(store))
  }).pipe(Effect.scoped, Effect.provide(layer()))

const tagOf = (effect) => Effect.map(Effect.flip(effect), ({ _tag }) => _tag)

describe.each([
  ["fake", () => makeFakes().layer],
  ["live", () => ScratchLive]
])("SessionStore, %s", (_, layer) => {
  const contract = (name, body) => it.live(name, withSession(layer, body))

  contract("commits a record and its events together, with exact text", function* (store) {
    const text = 'a "line"\nand\u2028another 🙂'
    yield* store.update("one", together(amend({ title: text }), remark(text)))
    expect(yield* store.read("one")).toMatchObject({ title: text, revision: 1 })
    expect(yield* store.timeline("one")).toEqual([{ type: "notice", at: expect.any(String), by: "spex", text }])
    yield* store.update("one", () => null)
    expect((yield* store.read("one")).revision).toBe(1)
  })

  contract("lists in the order of the queue, and forgets what is removed", function* (store) {
    yield* store.create({
      session: sampleSession("zero", { queue: { place: [0, 0] }, agent: { nativeId: "a/b" } }),
      events: []
    })
    expect((yield* store.list).sessions.map(({ id }) => id)).toEqual(["zero", "one"])
    expect((yield* store.findNative("a/b")).id).toBe("zero")
    yield* store.remove("zero")
    expect([yield* store.ids, yield* store.findNative("a/b")]).toEqual([["one"], null])
    expect(yield* tagOf(store.update("zero", amend({})))).toBe("UnknownSession")
  })

  contract("finds a session only by the native id that it has now", function* (store) {
    for (const nativeId of ["old", "new"]) yield* store.update("one", amend({ agent: { nativeId } }))
    expect([yield* store.findNative("old"), (yield* store.findNative("new")).id]).toEqual([null, "one"])
  })

  contract("gives a ticket to one holder at a time", function* (store) {
    const scope = yield* Scope.make()
    yield* Scope.extend(store.acquireTicket("one"), scope)
    const second = yield* Effect.fork(Effect.scoped(store.acquireTicket("one")))
    yield* store.update("one", amend({ title: "writes don't wait for it" }))
    expect([yield* store.ticketIsHeld("one"), (yield* Fiber.poll(second))._tag]).toEqual([true, "None"])
    yield* Scope.close(scope, Exit.void)
    yield* Fiber.join(second)
    expect(yield* store.ticketIsHeld("one")).toBe(false)
  })

  contract("keeps a shared ticket until its last holder lets go", function* (store) {
    const scope = yield* Scope.make()
    const parent = yield* Scope.extend(store.acquireTicket("one"), scope)
    yield* store.joinTicket(parent)
    yield* Scope.close(scope, Exit.void)
    expect(yield* store.ticketIsHeld("one")).toBe(true)
    expect(yield* tagOf(store.joinTicket(parent))).toBe("TicketLost")
  })

  contract("refuses a project lock that stays held", function* (store) {
    yield* store.lock("landing", 0)
    expect(yield* tagOf(store.lock("landing", 0))).toBe("TicketHeld")
  })

  contract("hides a pending mark, and keeps a write made beside it through the rollback", function* (store) {
    const ticket = yield* store.acquireTicket("one")
    yield* store.stage(ticket, "fence")
    expect(yield* store.read("one")).toEqual(sampleSession("one"))
    yield* store.update("one", amend({ title: "from a hook" }))
    expect(yield* store.clearStalePending(ticket)).toBe(false)
    yield* store.restoreIfPending(ticket)
    expect((yield* store.read("one")).title).toBe("from a hook")
    expect(yield* tagOf(store.publish(ticket, amend({ state: { stopped: true } })))).toBe("TicketLost")
  })

  contract("lets the next holder clear a mark, and nobody without the ticket make one", function* (store) {
    const gone = yield* Effect.scoped(Effect.tap(store.acquireTicket("one"), (ticket) => store.stage(ticket, "fence")))
    expect(yield* tagOf(store.stage(gone, "fence"))).toBe("TicketLost")
    expect(yield* tagOf(store.publish(gone, amend({})))).toBe("TicketLost")
    const next = yield* store.acquireTicket("one")
    expect([yield* store.clearStalePending(next), yield* store.clearStalePending(next)]).toEqual([true, false])
  })

  contract("wakes a watcher on a write", function* (store) {
    const woken = yield* Effect.fork(Effect.as(yield* store.changes, "woken"))
    yield* store.update("one", amend({ title: "n" }))
    expect(yield* Fiber.join(woken)).toBe("woken")
  })
})

describe("SessionStore on disk", () => {
  const onDisk = (name, body) =>
    it.live(
      name,
      withSession(() => ScratchLive, body)
    )

  onDisk("drops what a killed writer appended past the record", function* (store) {
    const { stateDir } = yield* Project
    yield* store.update("one", remark("first"))
    appendFileSync(`${stateDir}/runs/one/timeline.jsonl`, '{"type":"stopped","at":"x","text":null}\n{"torn')
    expect(yield* store.timeline("one")).toHaveLength(1)
    yield* store.update("one", remark("second"))
    expect((yield* store.timeline("one")).map(({ text }) => text)).toEqual(["first", "second"])
  })

  onDisk("rolls back to the same bytes, in a private folder", function* (store) {
    const { stateDir } = yield* Project
    const bytes = readFileSync(`${stateDir}/sessions/one.json`)
    const ticket = yield* store.acquireTicket("one")
    yield* store.stage(ticket, "fence")
    yield* store.restoreIfPending(ticket)
    expect(readFileSync(`${stateDir}/sessions/one.json`)).toEqual(bytes)
    expect(statSync(`${stateDir}/../..`).mode & 0o777).toBe(0o700)
  })

  onDisk("names a record that is torn, from a later version or unreadable, and lists the rest", function* (store) {
    const folder = `${(yield* Project).stateDir}/sessions`
    writeFileSync(`${folder}/torn.json`, '{"version":1,')
    writeFileSync(`${folder}/later.json`, '{"version":99}')
    mkdirSync(`${folder}/odd.json`)
    const { sessions, corrupt } = yield* store.list
    expect(sessions).toHaveLength(1)
    expect(corrupt.map(({ file }) => file.slice(folder.length)).sort()).toEqual([
      "/later.json",
      "/odd.json",
      "/torn.json"
    ])
  })

  onDisk("loses no update among processes, and outlives one that is killed as it writes", function* (store) {
    const { root } = yield* Project
    const writer = `${root}/writer.mjs`
    const source = `
      import { Effect } from "effect"
      import { SessionStore } from "../../src/services/index.ts"
      import { storeAt } from "../support/store.js"
      const [name, times] = process.argv.slice(2)
      const add = (session, at) => ({ session, events: [{ type: "notice", at, by: "spex", text: name }] })
      const write = Effect.flatMap(SessionStore, (store) => Effect.tap(store.update("one", add), () => console.log()))
      await Effect.runPromise(Effect.provide(Effect.repeatN(write, times - 1), storeAt(${JSON.stringify(root.slice(0, -5))})))`
    buildSync({
      stdin: { contents: source, resolveDir: import.meta.dirname },
      bundle: true,
      platform: "node",
      format: "esm",
      outfile: writer
    })

    const start = (name, times) =>
      spawn(process.execPath, [writer, name, times], { stdio: ["ignore", "pipe", "inherit"] })
    const [doomed, ...others] = [start("doomed", 1e6), start("a", 40), start("b", 40), start("c", 40)]
    doomed.stdout.once("data", () => setTimeout(() => doomed.kill("SIGKILL"), 50))
    yield* Effect.promise(() => Promise.all([doomed, ...others].map((child) => once(child, "exit"))))

    const texts = (yield* store.timeline("one")).map(({ text }) => text)
    expect(["a", "b", "c"].map((name) => texts.filter((text) => text === name).length)).toEqual([40, 40, 40])
    expect((yield* store.read("one")).revision).toBe(texts.length)
  })
})
