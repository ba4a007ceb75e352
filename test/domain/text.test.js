import { execFileSync } from "node:child_process"
import { FastCheck as fc } from "effect"
import stringWidth from "string-width"
import { describe, expect, it } from "vitest"
import { jsonLine, plain, table } from "../../src/cli/text.ts"
import { branchName, headline, shellWord } from "../../src/domain/naming.ts"
import { select } from "../../src/domain/selector.ts"
import { sampleSession } from "../support/store.js"

const awkward = fc.string({
  unit: fc.oneof(
    fc.constantFrom(..."'\"\\$`!*?~#;&|<>(){}[]=@^:./- \t\r\n\x1b\x9b\u2028\u202e"),
    fc.string({ unit: "grapheme", maxLength: 1 })
  )
})
const samples = fc.sample(awkward, { seed: 1, numRuns: 300 })

describe("anyone's text", () => {
  it("is one word to a shell", () => {
    const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${samples.map(shellWord).join(" ")}`], {
      encoding: "utf8"
    })
    expect(printed.split("\0").slice(0, -1)).toEqual(samples)
  })

  it("gives a branch name that git accepts", () => {
    const names = samples.map((title) => branchName("spex", "3fa9c1ff", headline(title)))
    expect(
      execFileSync(
        "sh",
        ["-c", 'for name; do git check-ref-format "refs/heads/$name" || echo "$name"; done', "sh", ...names],
        { encoding: "utf8" }
      )
    ).toBe("")
  })

  it("lines up in a table", () => {
    const characters = Array.from({ length: 0x2100 }, (_, code) => `a${String.fromCharCode(code)}a`)
    const cells = [...characters, ...samples, "日本語".repeat(40), "é—".repeat(80)]
    const rows = cells.map((text) => [text, "|"])
    const widths = new Set(
      table(["", "|"], rows)
        .split("\n")
        .map((row) => stringWidth(row))
    )
    expect([...widths]).toEqual([103])
  })

  it("can't drive a terminal, and survives JSON exactly", () => {
    for (const text of samples) {
      expect([...(plain(text) + jsonLine(text))].filter((character) => "\x1b\x9b\r\u202e".includes(character))).toEqual(
        []
      )
      expect(JSON.parse(jsonLine(text))).toBe(text)
    }
  })
})

describe("a selector", () => {
  const sessions = [sampleSession("ab12"), sampleSession("ab34", { node: "ab1" })]
  it.each([
    ["ab12", "ab12"],
    ["AB3", "ab34"],
    ["spex/ab12/task", "ab12"],
    ["ab1", "ab34"],
    ["ab", "AmbiguousSession"],
    ["", "UnknownSession"]
  ])("%j gives %s", (selector, expected) => {
    const found = select(sessions, selector)
    expect(found.right?.id ?? found.left._tag).toBe(expected)
  })
})
