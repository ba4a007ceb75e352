/** A backlog as people write it: the items of Markdown lists. */

import { Either } from "effect"
import MarkdownIt from "markdown-it"

export interface Item {
  readonly line: number
  /** Its first line, without its box and what it comes after. */
  readonly title: string
  readonly text: string
  readonly isDone: boolean
  readonly after: ReadonlyArray<string>
}

export interface ItemProblem {
  readonly line: number
  readonly detail: string
}

// With HTML on, a list inside a comment is no list. Only the blocks matter, so the text inside them is not parsed.
const markdown = new MarkdownIt({ html: true }).disable(["inline", "text_join", "reference"])

const box = /^\[([ xX-]?)\](?:\s+|$)/
const afterLine = /^\s*(?:[-*+]\s+)?[*_]*after[*_]*:[*_]*\s*(.*?)\s*$/i
const afterInTitle = /\s*\(after:?\s+([^()]*)\)\s*$/i

const widthOf = (text: string) =>
  [...text].reduce((width, one) => (one === "\t" ? width + 4 - (width % 4) : width + 1), 0)

/** Takes up to `width` columns of white space off a line. */
const outdent = (line: string, width: number) => {
  const [space = ""] = /^[ \t]*/.exec(line) ?? []
  return " ".repeat(Math.max(0, widthOf(space) - width)) + line.slice(space.length)
}

/** `isCode` tells the lines that are quoted as they are, and so say nothing to spex. */
const itemAt = (lines: ReadonlyArray<string>, start: number, isCode: (index: number) => boolean): Item => {
  const [opening = "", ...below] = lines
  const [marker = ""] = /^\s*(?:[-*+]|\d+[.)])[ \t]*/.exec(opening) ?? []
  const first = opening.slice(marker.length)
  const [, mark = " "] = box.exec(first) ?? []
  const heading = first.replace(box, "").trim()
  const [, inTitle] = /\(after:/i.test(heading) ? (afterInTitle.exec(heading) ?? []) : []
  const title = inTitle === undefined ? heading : heading.replace(afterInTitle, "")
  const named = below.map((line, index) => (isCode(start + 1 + index) ? undefined : afterLine.exec(line)?.[1]))
  const rest = below.filter((_, index) => named[index] === undefined).map((line) => outdent(line, widthOf(marker)))
  const text = [title, ...rest].join("\n").trim()
  return {
    line: start + 1,
    title: title || (text.split("\n")[0] ?? ""),
    text,
    isDone: mark.trim() !== "" || /^~~.*~~$/.test(title),
    after: [inTitle, ...named].flatMap((one) => one?.trim() ?? [])
  }
}

/** The outermost items of each list, done or not. What is nested in an item is part of its text. */
export const readBacklog = (source: string): Either.Either<ReadonlyArray<Item>, ItemProblem> => {
  const lines = source
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    // Front matter may hold lists of its own. Its lines stay, as blank ones.
    .replace(/^---\n\w[\w -]*:.*?\n---[ \t]*(?=\n|$)/s, (found) => found.replace(/.+/g, ""))
    .split("\n")
  const tokens = markdown.parse(lines.join("\n"), {})
  const code = new Set<number>()
  for (const { type, map } of tokens) {
    if (map && ["fence", "code_block", "blockquote_open"].includes(type))
      for (let index = map[0]; index < map[1]; index++) code.add(index)
  }
  const items: Array<Item> = []
  for (const { type, level, map } of tokens) {
    if (type !== "list_item_open" || map === null || code.has(map[0])) continue
    const [start, end] = map
    if (level === 1) items.push(itemAt(lines.slice(start, end), start, (index) => code.has(index)))
    else if (items.at(-1)?.isDone && /^\s*\S+\s+\[ \]/.test(lines[start] ?? ""))
      return Either.left({ line: start + 1, detail: "this item is open, but lies under one that is done" })
  }
  return Either.right(items)
}
