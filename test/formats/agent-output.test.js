import { Effect, Either, FastCheck as fc, Stream } from "effect"
import { describe, expect, it } from "vitest"
import { hookEventNames } from "../../src/domain/hook.ts"
import { parseHook, patchedFiles } from "../../src/harnesses/shared/claude-family.ts"
import { packPrompt } from "../../src/harnesses/zcode/prompt.ts"
import { runEvents } from "../../src/harnesses/zcode/stream.ts"

import { FilesFake, fakeProject, ProjectFake } from "../../src/layers/fake/surroundings.ts"
import { lineSplitter } from "../../src/layers/node/lines.ts"
import { makeWorld } from "../../src/testing.ts"
import { check, cut, madeOf } from "../support/property.js"

const line = madeOf(["a", " ", "é", "😀", "\u2028", "\r", '"', "\\"])
const places = fc.array(fc.nat())

describe("a patch", () => {
  it("names the files of its headers, and none from its content", () => {
    const file = fc.constantFrom("a.ts", "src/two words.md", "/abs/é", "*** Add File: x")
    const content = fc.array(fc.oneof(line, fc.constantFrom("*** Add File: decoy", "*** Move to: decoy")))
    const hunk = fc.tuple(fc.constantFrom("Add", "Update", "Delete"), file, fc.option(file), content)
    check(fc.tuple(fc.array(hunk), fc.constantFrom("\n", "\r\n")), ([hunks, eol]) => {
      const [lines, wanted] = [[], []]
      for (const [kind, path, moved, texts] of hunks) {
        lines.push(`*** ${kind} File: ${path}`)
        wanted.push(path)
        if (kind === "Add") lines.push(...texts.map((text) => `+${text}`))
        if (kind !== "Update") continue
        if (moved !== null) {
          lines.push(`*** Move to: ${moved}`)
          wanted.push(moved)
        }
        lines.push("@@", ...texts.map((text, index) => " +-"[index % 3] + text))
      }
      expect(patchedFiles(["*** Begin Patch", ...lines, "*** End Patch"].join(eol))).toEqual(wanted)
    })
  })

  it("counts an indented header where Codex does", () => {
    const patch = "*** Begin Patch\n  *** Add File: a\n+x\n\t*** Update File: b\n@@\n-k\n+l\n *** Add File: context\n"
    expect(patchedFiles(patch)).toEqual(["a", "b"])
  })
})

describe("a hook's payload", () => {
  const payload = fc.record({
    hook_event_name: fc.constantFrom(...hookEventNames),
    session_id: line,
    cwd: line,
    prompt: fc.option(line),
    tool_name: fc.constantFrom("Edit", "Write", "Read", "Bash"),
    tool_input: fc.record({ file_path: line }),
    added_later: fc.jsonValue({ maxDepth: 2 })
  })

  it("keeps its text, and ignores fields that it doesn't know", () => {
    check(payload, (sent) => {
      expect(Either.getOrThrow(parseHook(JSON.stringify(sent)))).toMatchObject({
        name: sent.hook_event_name,
        nativeId: sent.session_id,
        cwd: sent.cwd,
        text: sent.prompt,
        tool: { edits: ["Edit", "Write"].includes(sent.tool_name) ? [sent.tool_input.file_path] : [] }
      })
    })
  })

  it("is refused when cut short, and names a field of the wrong type", () => {
    const key = fc.constantFrom("hook_event_name", "session_id", "cwd", "prompt", "tool_name")
    check(fc.tuple(payload, fc.nat(), key, fc.constantFrom(1, true, [], {})), ([sent, at, field, value]) => {
      const text = JSON.stringify(sent)
      expect(parseHook(text.slice(0, at % text.length)).left).toBe("it is not valid JSON")
      expect(parseHook(JSON.stringify({ ...sent, [field]: value })).left).toContain(`"${field}"`)
    })
  })

  it("takes any tool input", () => {
    check(fc.tuple(payload, fc.jsonValue(), fc.constantFrom("apply_patch", "Edit")), ([sent, input, name]) => {
      const { tool } = Either.getOrThrow(parseHook(JSON.stringify({ ...sent, tool_name: name, tool_input: input })))
      expect(tool).toMatchObject({ name, subject: expect.any(String), edits: [] })
    })
  })
})

it("gives a stream's whole lines wherever its bytes are cut", () => {
  check(fc.tuple(fc.array(line), line, places), ([lines, unfinished, at]) => {
    const found = []
    const split = lineSplitter((one) => found.push(one))
    for (const chunk of cut(Buffer.from([...lines, unfinished].join("\n")), at)) split(chunk)
    expect(found).toEqual(lines)
  })
})

describe("z-code", () => {
  it("passes on each of a run's own events once, among noise", () => {
    const event = (sessionId) =>
      line.map((text) => ({ type: "t", eventId: text, sessionId, timestamp: 1, payload: { text } }))
    const noise = fc.oneof(line, fc.jsonValue({ maxDepth: 1 }), event("child"))
    check(fc.tuple(event("own"), fc.array(fc.oneof(event("own"), noise))), ([first, rest]) => {
      const world = makeWorld()
      const text = [first, ...rest].map((one) => `${typeof one === "string" ? one : JSON.stringify(one)}\n`).join("")
      world.files.set(`${fakeProject.stateDir}/runs/id/stream.jsonl`, text)
      const taken = Stream.runCollect(runEvents({ id: "id", agent: { nativeId: null } })).pipe(
        Effect.map(Array.from),
        Effect.provide([ProjectFake, FilesFake(world)]),
        Effect.runSync
      )
      expect(taken).toEqual([first, ...rest.filter((one) => one?.sessionId === "own")])
    })
  })

  it("gets any prompt whole: as one argument, or in parts that it won't cut", () => {
    const run = fc.tuple(fc.constantFrom("x", "😀", "語", "\n", "y\r\n"), fc.constantFrom(1, 1500, 12_000, 40_000))
    const prompts = fc.array(run, { maxLength: 6 }).map((runs) => runs.map(([text, n]) => text.repeat(n)).join(""))
    const whole = (prompt) => {
      const { text, parts } = packPrompt(prompt)
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(120_000)
      expect((parts.length === 0 ? text : parts.join("")) === prompt).toBe(true)
      const fits = (part) => part.isWellFormed() && part.length <= 24_000 && part.split("\n").length <= 2000
      expect(parts.filter((part) => part === "" || !fits(part)).length).toBe(0)
    }
    check(prompts, whole, 40)
    whole(`${"😀".repeat(12_000)}\n`.repeat(3))
  })
})
