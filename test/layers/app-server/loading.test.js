import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { openConnection } from "../../../src/layers/app-server/connection.ts"

/** Starts a turn on an idle thread, while the server closes `closed` just before it answers the subscription. */
const startTurn = (closed, resumed) =>
  Effect.gen(function* () {
    const calls = []
    const thread = { id: "t", preview: "", createdAt: 0, status: { type: "idle" } }
    let deliver
    const connection = yield* openConnection({
      listen: (onMessage) => {
        deliver = (frame) => queueMicrotask(() => onMessage(JSON.stringify(frame)))
      },
      send: (text) => {
        const { id, method } = JSON.parse(text)
        if (id === undefined) return
        calls.push(method)
        if (method !== "thread/resume") return deliver({ id, result: { userAgent: "", thread, turn: { id: "u" } } })
        deliver({ method: "thread/closed", params: { threadId: closed } })
        deliver({ id, ...resumed })
      }
    })
    const outcome = yield* Effect.merge(connection.startTurn("t", { id: "m", text: "text" }))
    return [outcome._tag ?? outcome, calls.at(-1)]
  })

it.scoped.each([
  ["starts a turn when it was another thread that closed", "other", { result: {} }, ["u", "turn/start"]],
  ["releases a thread that subscribing loaded afresh", "t", { result: {} }, ["ThreadUnloaded", "thread/archive"]],
  [
    "takes a refusal to load it afresh as unloaded",
    "t",
    { error: { message: "unknown profile" } },
    ["ThreadUnloaded", "thread/resume"]
  ]
])("%s", ([, closed, resumed, expected]) =>
  Effect.map(startTurn(closed, resumed), (outcome) => expect(outcome).toEqual(expected))
)
