import { appendFileSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { ConfigProvider, Context, Effect, Layer, Option, Schema, Stream } from "effect"
import { afterAll, expect, it } from "vitest"
import { EventPlaneLive } from "../../src/layers/event-plane.ts"
import { FilesLive } from "../../src/layers/files.ts"
import { gateServices } from "../../src/layers/gate.ts"
import { AppServer, EventPlane, Installation, SessionStore } from "../../src/services/index.ts"
import { entry } from "../support/project.js"

const home = mkdtempSync(join(tmpdir(), "spex-"))
afterAll(() => rmSync(home, { recursive: true }))

const withPlane = (body) =>
  Effect.flatMap(Effect.all([EventPlane, FilesLive.make]), ([plane, files]) =>
    Effect.gen(() => body({ ...plane, ...files }))
  ).pipe(
    Effect.scoped,
    Effect.provide(Layer.provide(EventPlaneLive, Layer.succeed(Installation, { home }))),
    Effect.runPromise
  )

const awkward = `a\u2028b${"😀".repeat(1_000_000)}`

it("follows whole lines only, whatever their length and wherever a write ends", () =>
  withPlane(function* ({ lines }) {
    const file = join(home, "stream")
    const soFar = Effect.map(Stream.runCollect(yield* lines(file, false)), Array.from)
    expect(yield* soFar).toEqual([])
    const bytes = Buffer.from(`first\n${awkward}\n`)
    appendFileSync(file, bytes.subarray(0, -3))
    expect(yield* soFar).toEqual(["first"])
    const followed = (yield* lines(file, true)).pipe(
      Stream.tap((line) => Effect.sync(() => line === "first" && appendFileSync(file, bytes.subarray(-3)))),
      Stream.take(2)
    )
    expect(Array.from(yield* Stream.runCollect(followed), (line) => line === awkward)).toEqual([false, true])
  }))

it("decodes a reply of several megabytes exactly", () =>
  withPlane(function* ({ connect }) {
    const echo = ["sh", "-c", `head -n 1 | sed 's/"method":"echo","params"/"result"/'`]
    const ask = yield* connect(echo)
    const { text } = yield* ask("echo", { text: awkward }, Schema.Struct({ text: Schema.String }))
    expect(text === awkward).toBe(true)
  }))

it("says why a server that ends gave no answer", () =>
  withPlane(function* ({ connect }) {
    const ask = yield* connect(["sh", "-c", "echo no such command >&2"])
    expect(yield* Effect.flip(ask("probe", {}, Schema.Unknown))).toBe("probe failed: no such command")
  }))

it("is not among the services that a gate gets, and nor is the shared server", async () => {
  const given = await gateServices({ cwd: ".", entry }).pipe(
    Effect.withConfigProvider(ConfigProvider.fromMap(new Map([["SPEX_HOME", home]]))),
    Effect.scoped,
    Effect.runPromise
  )
  const has = (tag) => Option.isSome(Context.getOption(given, tag))
  expect([SessionStore, EventPlane, AppServer].map(has)).toEqual([true, false, false])
})
