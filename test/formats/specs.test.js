import { Effect, FastCheck as fc } from "effect"
import { describe, expect, it } from "vitest"
import { stringify } from "yaml"
import { loadMatcher, normalisePattern, whyUnusable } from "../../src/formats/code-pattern.ts"
import { parseFrontmatter } from "../../src/formats/frontmatter.ts"
import { linksIn } from "../../src/formats/spec-markdown.ts"
import { parseSpec } from "../../src/programs/specs/nodes/load.ts"
import { check, madeOf } from "../support/property.js"

const parse = (text) => parseSpec(parseFrontmatter, { path: ".spec/a/spec.md", text, problem: null })
const patternsOf = (text) => parse(text).code.map(({ pattern }) => pattern)
const matcher = await Effect.runPromise(loadMatcher)

const name = fc.constantFrom("a", "ab", "b.ts", ".hid", "é", "(app)", "c++", "x y", "$id", "@me", "007", "true", "a|b")
const parts = fc.array(name, { minLength: 1, maxLength: 4 })
const path = parts.map((all) => all.join("/"))

describe("frontmatter", () => {
  it("gives the same fields, at the file's own lines, however it is laid out and saved", () => {
    const fields = fc.record({
      title: name,
      code: fc.array(path, { maxLength: 4 }),
      related: fc.array(name, { maxLength: 3 })
    })
    const style = fc.record({
      collectionStyle: fc.constantFrom("block", "flow"),
      defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE")
    })
    const saved = fc.tuple(fc.constantFrom("", "\ufeff", "\n\n"), fc.constantFrom("\n", "\r\n", "\r"))
    check(fc.tuple(fields, style, saved), ([given, options, [lead, eol]]) => {
      const text = `${lead}---\n${stringify(given, { ...options, lineWidth: 0 })}---\ncode: body\n---\n`
      const { title, code, related, problems } = parse(text.replaceAll("\n", eol))
      expect({ title, code: code.map(({ pattern }) => pattern), related, problems }).toEqual({ ...given, problems: [] })
      for (const { pattern, line } of code) expect(text.split("\n")[line - 1]).toContain(pattern)
    })
  })

  it("gives only usable patterns, and lines that exist, for any text", () => {
    const pieces = [..."\n\n[]{}'\"#!,|>\t\u00a0", "\ncode: ", "\ntitle: ", "\n  - ", "&x ", "*x", "../", "a", "---"]
    check(madeOf(pieces, { maxLength: 12 }), (yaml) => {
      const text = `---\ncode: ${yaml}\n---\n`
      const { code, problems } = parse(text)
      for (const { pattern } of code) expect([whyUnusable(pattern), pattern === "**"]).toEqual([null, false])
      for (const { line } of [...code, ...problems]) expect(text.split("\n")[line - 1]).toBeDefined()
    })
  })

  it("doesn't take a blank line in a block of patterns for the whole repository", () => {
    expect(patternsOf("---\ncode: |\n  src/a\n\n     \n  src/b\n---\n")).toEqual(["src/a", "src/b"])
  })

  it("reads no-break spaces as spaces before a value, and keeps them within one", () => {
    const text = "---\ntitle:\u00a0A\u00a0B\ncode:\n\u00a0\u00a0-\u00a0src\n---\n"
    expect(parse(text)).toMatchObject({ title: "A\u00a0B", code: [{ pattern: "src", line: 4 }], problems: [] })
  })

  it("says so when a doubled --- leaves the keys outside it", () => {
    expect(parse("---\n---\ncode: src\n---\n").problems).toEqual([
      { line: 3, message: expect.stringContaining("counts only in frontmatter") }
    ])
    expect(parse("---\n---\nOnly words.\n").problems).toEqual([])
  })
})

describe("free text in frontmatter", () => {
  const oneLine = [
    "Uploads: tried twice",
    "`upload` retries",
    "@ana owns this",
    '"Unbalanced',
    "'tis the season",
    '"Fast" uploads',
    "[draft] uploads",
    "[draft]",
    "{open",
    "*new* uploads",
    "!urgent",
    "% done",
    "- a dash",
    "> quoted",
    "ends with a colon:"
  ]
  const manyLines = ["One\nand two", "One\n  and: two\n\n- three", "Wait\n...\nfor it", "A\n\ttab", "x\ndesc: again"]
  const list = "code:\n  - src/a\n  - src/b\n"

  it.each([...oneLine, ...manyLines])("%j under an unknown key leaves the node governing its code", (prose) => {
    const text = `---\ntitle: Uploads\ndesc: ${prose}\n${list}note: ${prose}\n---\n`
    const line = text.split("\n").indexOf("  - src/a") + 1
    expect(parse(text)).toMatchObject({
      title: "Uploads",
      code: [
        { pattern: "src/a", line },
        { pattern: "src/b", line: line + 1 }
      ],
      problems: []
    })
  })

  it.each(oneLine)("%j is a title as typed", (title) => {
    expect(parse(`---\ntitle: ${title}\ncode: src\n---\n`)).toMatchObject({
      title,
      code: [{ pattern: "src", line: 3 }],
      problems: []
    })
  })

  it("leaves anchors, quoted keys and a margin working", () => {
    expect(patternsOf('---\n  desc: a: b\n  files: &all [src, lib]\n  "code": *all\n---\n')).toEqual(["src", "lib"])
  })

  it.each([
    ["code: [src, lib", 3, "not valid YAML"],
    ["code: src: lib", 3, "not valid YAML"],
    ['code: "src', 3, "not valid YAML"],
    ["code: src\nlib", 4, "not valid YAML"],
    ["code: src\ncode: lib", 4, "set twice"],
    ["code: *.ts", 3, "needs in quotes"],
    ["code:src", 3, "key: value"],
    ["code = src", 3, "key: value"],
    ["  code: src", 3, "start of a line"]
  ])("doesn't hide the fault in %j", (code, line, words) => {
    expect(parse(`---\ndesc: a: b\n${code}\nnote: fine\n---\n`).problems).toEqual([
      { line, message: expect.stringContaining(words) }
    ])
  })

  it("reports a broken list of related nodes, and still governs", () => {
    expect(parse("---\nrelated: [a, b\ncode: src\n---\n")).toMatchObject({
      code: [{ pattern: "src" }],
      problems: [{ line: 2 }]
    })
  })
})

describe("a code pattern", () => {
  it("is the same however its path is spelled", () => {
    const spelling = [
      ["", "./", "/", " "],
      ["/", "//", "/./"],
      ["", "/", "#symbol", " "],
      ["NFC", "NFD"]
    ].map((choices) => fc.constantFrom(...choices))
    check(fc.tuple(parts, ...spelling), ([all, lead, slash, tail, form]) => {
      expect(normalisePattern((lead + all.join(slash) + tail).normalize(form))).toBe(all.join("/"))
    })
  })

  it("governs exactly the paths that start with its names, where * is any one name", () => {
    const step = fc.tuple(name, fc.constantFrom("same", "same", "any", "other"))
    check(fc.tuple(fc.array(step, { minLength: 1, maxLength: 4 }), parts), ([steps, below]) => {
      const pattern = steps.map(([one, kind]) => ({ same: one, any: "*", other: `${one}x` })[kind]).join("/")
      const names = steps.map(([one]) => one)
      const governed = steps.every(([, kind]) => kind !== "other")
      const paths = [names, [...names, ...below], names.slice(0, -1)].map((all) => all.join("/"))
      expect(paths.map(matcher(pattern))).toEqual([governed, governed, false])
    })
  })

  it("finds a name at any depth with **", () => {
    check(fc.tuple(name, fc.array(name, { maxLength: 3 }), name), ([top, between, last]) => {
      const matches = matcher(`${top}/**/${last}`)
      expect([top, `${top}x`].map((start) => matches([start, ...between, last].join("/")))).toEqual([true, false])
    })
  })
})

it("finds each [[node]] outside code, in order and at its line, and nothing else", () => {
  const id = fc.constantFrom("auth", "a-b", "é", "two words", "上传", "v1.2")
  const link = fc.tuple(id, fc.constantFrom("", "|label", "#part")).map(([one, more]) => [`[[${one}${more}]]`, one])
  const decoys = ["word", "`[[x]]`", "``a ` [[x]]``", "[[ -f x ]]", "[[:alpha:]]", "[[1, 2]]", "list[[1]]", "\\[[x]]"]
  const prose = fc.array(fc.oneof(link, fc.constantFrom(...decoys.map((text) => [text]))), { maxLength: 4 })
  const fenced = fc.constantFrom("```sh\n[[x]]\n```", "~~~\n```\n[[x]]\n~~~", "````\n```\n[[x]]\n````")
  check(fc.array(fc.oneof(prose, fenced)), (blocks) => {
    const [lines, wanted] = [[], []]
    for (const block of blocks) {
      if (typeof block === "string") lines.push(...block.split("\n"))
      else {
        const line = lines.push(block.map(([text]) => text).join(" "))
        wanted.push(...block.flatMap(([, one]) => (one ? [{ id: one, line }] : [])))
      }
    }
    expect(linksIn(lines.join("\n").normalize("NFD"))).toEqual(wanted)
  })
})
