import { Fragment } from "preact"
import { useMemo, useRef, useState } from "preact/hooks"
import { exactly } from "../../parts/text.tsx"
import { colour, type Piece } from "./colour.ts"
import { CommentBox } from "./comment-box.tsx"
import { type Comment, isSameRow } from "./comments.ts"
import type { FileDiff, Row } from "./parse-diff.ts"

/** Rows drawn at first, over all files, and for each press of "Show more". */
export const pageRows = 6000
/** The browser lays out only the blocks that are in view. */
const blockRows = 100

/** Then one badge says so, instead of a mark on each line. */
export const hasWindowsLines = ({ rows }: FileDiff) =>
  rows.length > 0 && rows.every(({ kind, text }) => kind === "hunk" || kind === "remark" || text.endsWith("\r"))

const isLine = ({ before, after }: Row) => before !== null || after !== null

const marks = { added: "+", removed: "−", same: "", hunk: "", remark: "" }

const drawn = ({ text, syntax, changed }: Piece) => {
  if (changed) return <mark class={syntax}>{exactly(text)}</mark>
  return syntax === "" ? exactly(text) : <span class={syntax}>{exactly(text)}</span>
}

/** Tab stops once in a file, and the arrows go from line to line. */
const onArrow = (event: KeyboardEvent & { readonly currentTarget: HTMLElement }) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key]
  if (by === undefined) return
  const lines = [...(event.currentTarget.closest(".file")?.querySelectorAll<HTMLElement>("[data-line]:enabled") ?? [])]
  event.preventDefault()
  lines[lines.indexOf(event.currentTarget) + by]?.focus()
}

interface BlockProps {
  readonly rows: ReadonlyArray<Row>
  readonly isFirst: boolean
  readonly pieces: ReadonlyMap<Row, ReadonlyArray<Piece>>
  /** Those that are about any of these rows. */
  readonly comments: ReadonlyArray<Comment>
  readonly pick: (row: Row, extend: boolean) => void
}

const Block = ({ rows, isFirst, pieces, comments, pick }: BlockProps) =>
  useMemo(
    () => (
      <div class="block" style={{ containIntrinsicBlockSize: `auto ${20 * rows.length}px` }}>
        {rows.map((row, index) => {
          const { kind, before, after, text } = row
          const about = comments.filter((comment) => comment.rows.some((one) => isSameRow(row, one)))
          const below = about.filter((comment) => isSameRow(row, comment.rows.at(-1)))
          return (
            <Fragment key={index}>
              <div class={about.length > 0 ? `${kind} picked` : kind}>
                <button
                  type="button"
                  tabIndex={isFirst && index === 1 ? 0 : -1}
                  disabled={!isLine(row)}
                  data-line
                  data-before={before}
                  data-after={after}
                  aria-label={`${kind} line ${after ?? before ?? ""}`}
                  onKeyDown={onArrow}
                  onClick={({ shiftKey }) => pick(row, shiftKey)}
                />
                <code data-mark={marks[kind]}>{pieces.get(row)?.map(drawn) ?? exactly(text)}</code>
              </div>
              {below.length > 0 && (
                <section class="comments">
                  {below.map((comment) => (
                    <CommentBox key={comment.draft} comment={comment} />
                  ))}
                </section>
              )}
            </Fragment>
          )
        })}
      </div>
    ),
    [rows, pieces, JSON.stringify(comments)]
  )

interface Props {
  readonly file: FileDiff
  readonly comments: ReadonlyArray<Comment>
  readonly begin: (rows: ReadonlyArray<Row>, earlier?: Comment) => void
}

export const Rows = ({ file, comments, begin }: Props) => {
  const [shown, setShown] = useState(pageRows)
  const { rows, blocks, pieces } = useMemo(() => {
    const isCrlf = hasWindowsLines(file)
    const rows = file.rows.slice(0, shown).map((row) => (isCrlf ? { ...row, text: row.text.replace(/\r$/, "") } : row))
    const blocks = Array.from({ length: Math.ceil(rows.length / blockRows) }, (_, n) =>
      rows.slice(n * blockRows, (n + 1) * blockRows)
    )
    return { rows, blocks, pieces: colour(file.path, rows) }
  }, [file, shown])

  // Through a ref, as a block that hasn't changed isn't drawn again.
  const latest = useRef({ comments, begin })
  latest.current = { comments, begin }
  const pick = (row: Row, extend: boolean) => {
    const last = latest.current.comments.at(-1)
    const from = extend ? rows.findIndex((one) => isSameRow(one, last?.rows[0])) : -1
    if (last === undefined || from < 0) return latest.current.begin([row])
    const to = rows.indexOf(row)
    latest.current.begin(rows.slice(Math.min(from, to), Math.max(from, to) + 1).filter(isLine), last)
  }

  const keys = comments.map((comment) => new Set(comment.rows.map(({ before, after }) => `${before} ${after}`)))
  return (
    <>
      {blocks.map((block, index) => (
        <Block
          key={index}
          rows={block}
          isFirst={index === 0}
          pieces={pieces}
          pick={pick}
          comments={comments.filter((_, n) => block.some(({ before, after }) => keys[n]?.has(`${before} ${after}`)))}
        />
      ))}
      {file.rows.length > shown && (
        <p>
          <button type="button" class="small" onClick={() => setShown(shown + pageRows)}>
            Show more ({(file.rows.length - shown).toLocaleString()} lines left)
          </button>
        </p>
      )}
      {rows.length === 0 && <p class="soft">No lines to show.</p>}
    </>
  )
}
