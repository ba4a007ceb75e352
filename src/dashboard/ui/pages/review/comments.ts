/** Comments on a diff's lines. Each is a draft of its own until the review is sent. */
import { clip } from "../../../../domain/naming.ts"
import { drafts, draftsUnder, setDraft } from "../../state/storage.ts"
import type { Row } from "./parse-diff.ts"

interface Remark {
  /** The session's commit whose diff it was written on. */
  readonly commit: string
  readonly path: string
  /** The rows that it is about, as they read then. */
  readonly rows: ReadonlyArray<Row>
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

export const newComment = (session: string, place: Pick<Remark, "commit" | "path" | "rows">): Comment => ({
  ...place,
  text: "",
  at: Date.now(),
  draft: `comment.${session}.${crypto.randomUUID()}`
})

export const isSameRow = (a: Row, b: Row | undefined) =>
  a.before === b?.before && a.after === b.after && a.text.trimEnd() === b.text.trimEnd()

export const placeOf = ({ path, rows }: Comment) => {
  const kept = rows.flatMap(({ after }) => after ?? [])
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
