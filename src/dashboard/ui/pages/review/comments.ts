/** Comments on a diff's lines. Each is a draft of its own until the review is sent. */
import { clip } from "../../../../domain/naming.ts"
import { cell } from "../../state/cell.ts"
import { drafts, draftsUnder, setDraft } from "../../state/storage.ts"
import type { Row } from "./parse-diff.ts"

interface Remark {
  /** The session's commit whose diff it was written on. */
  readonly commit: string
  readonly path: string
  /** The rows that it is about, as they read then. */
  readonly rows: ReadonlyArray<Row>
  /** Their new lines' numbers in that commit's own file, where that differs from the merged one. */
  readonly numbers?: ReadonlyArray<number>
  readonly text: string
  readonly at: number
}

export type Comment = Remark & { readonly draft: string }

export const useComments = (session: string): ReadonlyArray<Comment> => {
  drafts.use()
  return draftsUnder<Remark>(`comment.${session}.`)
    .map(({ name, value }) => ({ ...value, draft: name }))
    .sort((a, b) => a.at - b.at)
}

export const saveComment = ({ draft, ...remark }: Comment) => setDraft(draft, JSON.stringify(remark))

/** A line's number on the other side of a diff. One that the other side lacks gets that of the line above it. */
const renumber = (drift: ReadonlyArray<Row>, line: number) => {
  const above = drift.findLast(({ kind, before }) => kind === "same" && (before ?? 0) <= line)
  const passed = drift
    .slice(above ? drift.indexOf(above) : 0)
    .filter(({ kind, before }) => kind === "removed" && (before ?? 0) <= line)
  return line + ((above?.after ?? 0) - (above?.before ?? 0)) - passed.length
}

/** The comment whose field is to have the keyboard. */
export const commentToFocus = cell<string | null>(null)

/** Begins a comment on these rows, or moves one to them. `drift` leads from the merged file to the commit's own. */
export const pickRows = (
  session: string,
  place: Pick<Remark, "commit" | "path" | "rows">,
  drift: ReadonlyArray<Row>,
  earlier?: Comment
) => {
  const { draft = `comment.${session}.${crypto.randomUUID()}`, text = "", at = Date.now() } = earlier ?? {}
  const numbers = place.rows.flatMap(({ after }) => (after === null ? [] : [Math.max(1, renumber(drift, after))]))
  saveComment({ ...place, numbers, draft, text, at })
  commentToFocus.set(draft)
}

export const isSameRow = (a: Row, b: Row | undefined) =>
  a.before === b?.before && a.after === b.after && a.text.trimEnd() === b.text.trimEnd()

export const placeOf = ({ path, rows, numbers: own }: Comment) => {
  const kept = own ?? rows.flatMap(({ after }) => after ?? [])
  const numbers = kept.length > 0 ? kept : rows.flatMap(({ before }) => before ?? [])
  const range = [...new Set([numbers[0], numbers.at(-1)])].join("-")
  return kept.length > 0 ? `${path}:${range}` : `${path}, removed line${numbers.length > 1 ? "s" : ""} ${range}`
}

const marks: Partial<Record<Row["kind"], string>> = { added: "+", removed: "-" }
const longestQuote = 40

export const quoteOf = ({ rows }: Comment) =>
  [
    ...rows.slice(0, longestQuote).map(({ kind, text }) => `> ${marks[kind] ?? " "}${clip(text, 300)}`),
    ...(rows.length > longestQuote ? [`> … and ${rows.length - longestQuote} more lines`] : [])
  ].join("\n")

/** A line's number changes when either branch moves, so its commit and its text go with it. */
export const reviewText = (overall: string, comments: ReadonlyArray<Comment>) =>
  [
    overall.trim(),
    ...comments.map(
      (one) => `${placeOf(one)} (in the diff of commit ${one.commit.slice(0, 12)})\n${quoteOf(one)}\n${one.text.trim()}`
    )
  ]
    .filter(Boolean)
    .join("\n\n")
