import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { openConnection } from "../../../src/harnesses/codex/client/connection.ts"

/** A connection to a server that answers each call with the frames that `answer` gives. */
const connectionTo = (answer) => {
  let deliver
  return openConnection({
    listen: (onMessage) => {
      deliver = (frame) => queueMicrotask(() => onMessage(JSON.stringify(frame)))
    },
    send: (text) => {
      const call = JSON.parse(text)
      if (call.id !== undefined) answer(call).forEach(deliver)
    }
  })
}

/** Starts a turn on an idle thread, while the server closes `closed` just before it answers the subscription. */
const startTurn = (closed, resumed) =>
  Effect.gen(function* () {
    const calls = []
    const thread = { id: "t", preview: "", createdAt: 0, status: { type: "idle" } }
    const connection = yield* connectionTo(({ id, method }) => {
      calls.push(method)
      return method === "thread/resume"
        ? [
            { method: "thread/closed", params: { threadId: closed } },
            { id, ...resumed }
          ]
        : [{ id, result: { userAgent: "", thread, turn: { id: "u" } } }]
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

it.scoped("takes a refused archive as a release only for a thread that isn't loaded", () =>
  Effect.gen(function* () {
    const { releaseThread } = yield* connectionTo(({ id, method }) => [
      method === "thread/archive"
        ? { id, error: { message: "internal error" } }
        : { id, result: { userAgent: "", data: ["loaded"] } }
    ])
    yield* releaseThread("other")
    expect(yield* Effect.flip(releaseThread("loaded"))).toMatchObject({ _tag: "RpcFailed", detail: "internal error" })
  })
)

it.scopedLive("reads a thread again when its file was being moved to or from the archive", () =>
  Effect.gen(function* () {
    const message = "failed to list thread items: thread-store internal error: a.jsonl: No such file or directory"
    const item = { type: "agentMessage", id: "m", text: "Hello" }
    const answers = [{ error: { message } }, { error: { message } }, { result: { data: [{ item }] } }]
    const { activities } = yield* connectionTo(({ id, method }) => [
      { id, ...(method === "thread/items/list" ? answers.shift() : { result: { userAgent: "" } }) }
    ])
    const { entries } = yield* activities("t", { newestFirst: true, cursor: null, limit: 4 })
    expect(entries).toMatchObject([{ activity: { text: "Hello" } }])
  })
)
