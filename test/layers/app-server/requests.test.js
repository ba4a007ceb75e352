import { execFileSync } from "node:child_process"
import { expect, it } from "@effect/vitest"
import { Effect, Either } from "effect"
import { openConnection } from "../../../src/harnesses/codex/client/connection.ts"
import { scriptOf } from "../../../src/harnesses/codex/client/items.ts"

/** A server that holds one request, and replays it to each subscriber until it is answered. */
const serverAsking = (method, params) => {
  const answers = []
  let deliver
  const transport = {
    listen: (onMessage) => {
      deliver = (frame) => queueMicrotask(() => onMessage(JSON.stringify(frame)))
    },
    send: (text) => {
      const frame = JSON.parse(text)
      if (frame.method === undefined) return answers.push(frame)
      if (frame.id !== undefined) deliver({ id: frame.id, result: { userAgent: "" } })
      if (frame.method === "thread/resume" && answers.length === 0) deliver({ id: 0, method, params })
    }
  }
  return Effect.flatMap(openConnection(transport), ({ requests }) =>
    Effect.map(requests(["t"]), (pending) => ({ pending, answers }))
  )
}

const ofItem = { threadId: "t", turnId: "u", itemId: "i" }
const question = (id) => ({ id, question: `${id}?`, options: null })
const denied = { decision: { denied: { rejection: "Denied by the user." } } }

it.scopedLive.each([
  {
    method: "item/commandExecution/requestApproval",
    params: {
      ...ofItem,
      networkApprovalContext: { host: "example.com" },
      additionalPermissions: { network: { enabled: true } }
    },
    shows: /example\.com.*use of the network/s,
    yes: { decision: "accept" },
    no: { decision: "decline" }
  },
  {
    method: "item/permissions/requestApproval",
    params: { ...ofItem, permissions: { network: { enabled: true }, fileSystem: null } },
    shows: /network/,
    yes: { permissions: { network: { enabled: true } }, scope: "turn" },
    no: { permissions: {}, scope: "turn" }
  },
  {
    method: "item/tool/requestUserInput",
    params: { ...ofItem, questions: [question("a"), question("b")] },
    shows: /a: a\?\nb: b\?/,
    answer: '{"a":"one","b":["two","three"]}',
    yes: { answers: { a: { answers: ["one"] }, b: { answers: ["two", "three"] } } },
    no: { answers: {} }
  },
  {
    method: "mcpServer/elicitation/request",
    params: { threadId: "t", serverName: "docs", mode: "url", message: "Sign in", url: "https://example.com/in" },
    shows: /docs: Sign in.*example\.com\/in/s,
    yes: { action: "accept", content: null, _meta: null },
    no: { action: "decline", content: null, _meta: null }
  },
  {
    method: "execCommandApproval",
    params: { conversationId: "t", callId: "c", command: ["rm", "a b"], cwd: "/" },
    shows: /^rm 'a b'$/,
    yes: { decision: "approved" },
    no: denied
  },
  {
    method: "applyPatchApproval",
    params: {
      conversationId: "t",
      callId: "c",
      grantRoot: "/etc",
      fileChanges: { "/a": { type: "add", content: "x" } }
    },
    shows: /add \/a\nx.*\/etc/s,
    yes: { decision: "approved" },
    no: denied
  }
])(
  "$method waits for a person, and is answered in its own shape",
  ({ method, params, shows, answer = null, yes, no }) =>
    Effect.forEach(
      [
        [{ allow: true, answer }, yes],
        [{ allow: false }, no]
      ],
      ([decision, result]) =>
        Effect.gen(function* () {
          const { pending, answers } = yield* serverAsking(method, params)
          expect(pending.map(({ subject, terms }) => [subject, ...terms].join("\n"))).toEqual([
            expect.stringMatching(shows)
          ])
          expect(answers).toEqual([])
          yield* Either.getOrThrow(pending[0].decide(decision))
          expect(answers).toEqual([{ id: 0, result }])
        })
    )
)

it.scopedLive.each(["item/new/kind", "item/tool/call", "constructor", "item/tool/requestUserInput"])(
  "%s is refused when no person could answer it",
  (method) =>
    Effect.map(serverAsking(method, ofItem), ({ pending, answers }) => {
      expect(pending).toEqual([])
      expect(answers[0]).toEqual({ id: 0, error: { code: -32601, message: expect.stringContaining(method) } })
    })
)

it.each([`'echo hi'`, "ls", String.raw`"it's \"x\" \\ \n"'$y'\!`, "'a\nb'"])("unwraps %s as a shell would", (word) => {
  expect(scriptOf(`/bin/bash -lc ${word}`)).toBe(execFileSync("sh", ["-c", `printf %s ${word}`], { encoding: "utf8" }))
})

it.each(["./bash -lc ls", "/tmp/bin/bash -lc ls", "/bin/bash -lc 'ls' extra"])("leaves %s in full view", (command) => {
  expect(scriptOf(command)).toBe(command)
})
