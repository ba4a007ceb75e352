import { Either, FastCheck as fc } from "effect"
import { describe, expect, it } from "vitest"
import { parseJson, valueAt } from "../../src/formats/json-text.ts"
import { blockEdit, hooksEdit } from "../../src/programs/project-files/edits.ts"
import { check } from "../support/property.js"

const group = fc.record({
  matcher: fc.string(),
  hooks: fc.array(fc.record({ command: fc.string({ unit: "grapheme" }) }), { minLength: 1, maxLength: 2 })
})
const settings = fc.record(
  {
    other: fc.jsonValue({ maxDepth: 2 }),
    hooks: fc.dictionary(fc.constantFrom("Stop", "Theirs"), fc.array(group, { minLength: 1, maxLength: 2 }), {
      minKeys: 1
    })
  },
  { requiredKeys: [] }
)

/** The same settings as different people and editors would save them. */
const saved = fc
  .tuple(
    settings,
    fc.constantFrom("", "  ", "    ", "\t"),
    fc.constantFrom("\n", "\r\n"),
    fc.constantFrom("", "\n", "\n\n")
  )
  .map(([value, indent, eol, tail]) => (JSON.stringify(value, null, indent) + tail).replaceAll("\n", eol))

describe("a hooks file", () => {
  const edit = hooksEdit("hooks.json", {
    id: "agent",
    hooks: [{ event: "Stop" }, { event: "PreToolUse", group: { matcher: "x" } }]
  })

  it("gets our hooks once, after the user's, and gives back the same bytes without them", () => {
    check(saved, (text) => {
      const added = Either.getOrThrow(edit.add(text))
      const [before, after] = [JSON.parse(text), JSON.parse(added)]
      expect(after.hooks.Stop.slice(0, -1)).toEqual(before.hooks?.Stop ?? [])
      expect(after.hooks.Stop.at(-1).hooks[0].command).toMatch(/agent Stop$/)
      expect(Either.getOrThrow(edit.add(added))).toBe(added)
      expect(Either.getOrThrow(edit.remove(added))).toBe(Object.keys(before).length === 0 ? null : text)
    })
  })

  it("is read exactly when it is a JSON object, whatever is cut out of it", () => {
    check(fc.tuple(saved, fc.nat(), fc.nat(3)), ([whole, at, length]) => {
      const text = whole.slice(0, at % whole.length) + whole.slice((at % whole.length) + length)
      const [ours, theirs] = [parseJson("f", `\ufeff${text}`), Either.try(() => JSON.parse(text))]
      if (Either.isRight(ours)) expect(JSON.stringify(valueAt(ours.right, []))).toBe(JSON.stringify(theirs.right))
      else expect(Either.isLeft(theirs) || /twice|object/.test(ours.left.detail)).toBe(true)
    })
  })

  it.each(['{\n"a": 1,\n}', '{\n"a": [1,\n]}'])("names a spare comma in %j", (text) => {
    expect(parseJson("f", text).left).toMatchObject({ line: 3, detail: expect.stringContaining("a comma before") })
  })

  it("is refused, not a crash, when it is nested absurdly", () => {
    expect(parseJson("f", "[".repeat(1e5)).left.detail).toContain("nested")
  })
})

describe("a marked block", () => {
  const edit = blockEdit("AGENTS.md", "", ["<begin>", "<end>"], "one\ntwo")
  const lines = fc
    .tuple(fc.array(fc.constantFrom("", "text", "# é"), { minLength: 1 }), fc.constantFrom("\n", "\r\n"))
    .map(([all, eol]) => all.join(eol) + eol)

  it("is added once in the file's own line endings, and removed without trace", () => {
    check(lines, (text) => {
      const added = Either.getOrThrow(edit.add(text))
      expect([added.startsWith(text), /\r\n/.test(added) && /[^\r]\n/.test(added)]).toEqual([true, false])
      expect([Either.getOrThrow(edit.add(added)), Either.getOrThrow(edit.remove(added))]).toEqual([added, text])
    })
  })
})
