import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { follow, history } from "../../src/programs/observe/activity.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { hurry, withFakes } from "../support/fakes.js"

const numbered = (from, length) => Array.from({ length }, (_, n) => ({ id: `m${from + n}`, text: "" }))
const ids = (entries) => [...entries].map(({ id }) => id)

it.effect(
  "history gives every page, in order",
  withFakes(function* ({ agent }) {
    const { id } = yield* launch({ prompt: "task" })
    const { saved } = yield* agent(id).thread
    saved.push(...numbered(0, 250))
    expect(ids(yield* Stream.runCollect(history(id)))).toEqual(ids(saved))
  })
)

it.effect(
  "follow begins with the backlog, and misses nothing of a burst that is longer than a page",
  withFakes(function* ({ agent }) {
    const { id } = yield* launch({ prompt: "task" })
    const { saved } = yield* agent(id).thread
    saved.push(...numbered(0, 30))
    const burst = (entry) => Effect.sync(() => entry.id === "m29" && saved.push(...numbered(30, 250)))
    const seen = yield* hurry(follow(id, 10).pipe(Stream.tap(burst), Stream.take(260), Stream.runCollect))
    expect(ids(seen)).toEqual(ids(numbered(20, 260)))
  })
)
