/** Cuts a diff's rows into pieces, by their syntax and by the words that changed. */
import { diffWordsWithSpace } from "diff"
import { common, createLowlight } from "lowlight"
import type { Row } from "./parse-diff.ts"

export interface Piece {
  readonly text: string
  /** highlight.js's classes. */
  readonly syntax: string
  readonly changed: boolean
}

const lowlight = createLowlight(common)
lowlight.registerAlias({ typescript: ["mts", "cts"], xml: ["vue", "svelte", "htm"] })

/** Past these, a file is generated or minified, and colouring it would hold the page up. */
const longestLine = 1000
const longestHunk = 100_000

type Tree = ReturnType<typeof lowlight.highlight>["children"]

const syntaxOf = (language: string, lines: ReadonlyArray<string>) => {
  const code = lines.join("\n")
  if (code.length > longestHunk || lines.some(({ length }) => length > longestLine)) return []
  const found: Array<Array<Piece>> = [[]]
  const walk = (nodes: Tree, syntax: string) => {
    for (const node of nodes) {
      if (node.type === "element") walk(node.children, [node.properties.className].flat().join(" "))
      if (node.type !== "text") continue
      for (const [index, text] of node.value.split("\n").entries()) {
        if (index > 0) found.push([])
        found.at(-1)?.push({ text, syntax, changed: false })
      }
    }
  }
  walk(lowlight.highlight(language, code).children, "")
  return found
}

type Span = readonly [from: number, to: number]

/** The changed stretches of each row, where some removed rows give way to added ones. A row that is mostly new has none. */
const changedWords = (removed: ReadonlyArray<Row>, added: ReadonlyArray<Row>) => {
  const [before = "", after = ""] = [removed, added].map((rows) => rows.map(({ text }) => text).join("\n"))
  const spans = new Map<Row, ReadonlyArray<Span>>()
  if (before.length + after.length > longestHunk) return spans
  const parts = diffWordsWithSpace(before, after, { maxEditLength: 300 }) ?? []
  for (const rows of [removed, added]) {
    const found: Array<Array<Span>> = [[]]
    let at = 0
    for (const part of parts.filter((one) => !(rows === removed ? one.added : one.removed))) {
      for (const [index, { length }] of part.value.split("\n").entries()) {
        if (index > 0) {
          found.push([])
          at = 0
        }
        if (part.added || part.removed) found.at(-1)?.push([at, at + length])
        at += length
      }
    }
    for (const [index, row] of rows.entries()) {
      const own = found[index] ?? []
      if (own.reduce((sum, [from, to]) => sum + to - from, 0) <= 0.7 * row.text.trim().length) spans.set(row, own)
    }
  }
  return spans
}

const withChanges = (pieces: ReadonlyArray<Piece>, spans: ReadonlyArray<Span>) => {
  let end = 0
  return pieces.flatMap(({ text, syntax }) => {
    const start = end
    end += text.length
    const cuts = [start, ...new Set(spans.flat().filter((cut) => start < cut && cut < end)), end]
    return cuts.slice(0, -1).map((cut, index) => ({
      text: text.slice(cut - start, (cuts[index + 1] ?? end) - start),
      syntax,
      changed: spans.some(([from, to]) => from <= cut && cut < to)
    }))
  })
}

/** Consecutive rows that pass the test. */
const runs = (rows: ReadonlyArray<Row>, belongs: (row: Row) => boolean) => {
  const found: Array<Array<Row>> = [[]]
  for (const row of rows.filter(({ kind }) => kind !== "remark")) {
    if (belongs(row)) found.at(-1)?.push(row)
    else if (found.at(-1)?.length) found.push([])
  }
  return found
}

/** Each side of a hunk is coloured as one text, so that a comment or a string can span its lines. */
export const colour = (path: string, rows: ReadonlyArray<Row>) => {
  const language = /[^./]*$/.exec(path)?.[0].toLowerCase() ?? ""
  const pieces = new Map<Row, ReadonlyArray<Piece>>()
  for (const hunk of lowlight.registered(language) ? runs(rows, ({ kind }) => kind !== "hunk") : []) {
    for (const other of ["added", "removed"]) {
      const side = hunk.filter(({ kind }) => kind !== other)
      const lines = syntaxOf(
        language,
        side.map(({ text }) => text)
      )
      for (const [index, row] of side.entries()) {
        const line = lines[index]
        // What a reviewer reads must be the row's own text, whatever a grammar makes of it.
        if (line?.map(({ text }) => text).join("") === row.text) pieces.set(row, line)
      }
    }
  }
  for (const run of runs(rows, ({ kind }) => kind === "added" || kind === "removed")) {
    const [removed = [], added = []] = ["removed", "added"].map((side) => run.filter(({ kind }) => kind === side))
    if (removed.length === 0 || added.length === 0) continue
    for (const [row, spans] of changedWords(removed, added)) {
      pieces.set(row, withChanges(pieces.get(row) ?? [{ text: row.text, syntax: "", changed: false }], spans))
    }
  }
  return pieces
}
