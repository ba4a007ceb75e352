import { ChevronRight } from "lucide-preact"
import { useMemo, useRef, useState } from "preact/hooks"
import { count } from "../../../../domain/naming.ts"
import type { Review } from "../../../protocol.ts"
import { Change } from "../../parts/signs.tsx"
import { Notice } from "../../parts/states.tsx"
import { exactly } from "../../parts/text.tsx"
import { type FileDiff, parseDiff, type Row } from "./parse-diff.ts"

/** Rows drawn at first, over all files, and for each press of "Show more". */
const pageRows = 6000
/** The browser lays out only the blocks that are in view. */
const blockRows = 100

/** A minified line costs as much as the rows that it wraps to. */
const weigh = (rows: ReadonlyArray<Row>) => rows.reduce((sum, { text }) => sum + 1 + Math.floor(text.length / 200), 0)

const Tally = ({ added, removed }: { added: number; removed: number }) => (
  <span class="tally">
    <span class="toned review">+{added.toLocaleString()}</span>{" "}
    <span class="toned error">−{removed.toLocaleString()}</span>
  </span>
)

/** Then one badge says so, instead of a mark on each line. */
const hasWindowsLines = ({ rows }: FileDiff) =>
  rows.length > 0 && rows.every(({ kind, text }) => kind === "hunk" || kind === "remark" || text.endsWith("\r"))

const marks = { added: "+", removed: "−", same: "", hunk: "", remark: "" }

const Rows = ({ file, quote }: { file: FileDiff; quote: (place: string) => void }) => {
  const { path, rows } = file
  const [shown, setShown] = useState(pageRows)
  const isCrlf = hasWindowsLines(file)
  const blocks = Array.from({ length: Math.ceil(Math.min(rows.length, shown) / blockRows) }, (_, n) => n * blockRows)
  return (
    <>
      {blocks.map((start) => (
        <div
          key={start}
          class="block"
          style={{ containIntrinsicBlockSize: `auto ${20 * Math.min(blockRows, rows.length - start)}px` }}
        >
          {rows.slice(start, start + blockRows).map(({ kind, before, after, text }, index) => (
            <div key={index} class={kind}>
              <button
                type="button"
                tabIndex={-1}
                disabled={before === null && after === null}
                data-before={before}
                data-after={after}
                aria-label={`${kind} line ${after ?? before ?? ""}`}
                onClick={() => quote(after === null ? `${path}, removed line ${before}` : `${path}:${after}`)}
              />
              <code data-mark={marks[kind]}>{exactly(isCrlf ? text.replace(/\r$/, "") : text)}</code>
            </div>
          ))}
        </div>
      ))}
      {rows.length > shown && (
        <p>
          <button type="button" class="small" onClick={() => setShown(shown + pageRows)}>
            Show more ({(rows.length - shown).toLocaleString()} lines left)
          </button>
        </p>
      )}
      {rows.length === 0 && <p class="soft">No lines to show.</p>}
    </>
  )
}

const File = ({ file, unfolded, quote }: { file: FileDiff; unfolded: boolean; quote: (place: string) => void }) => {
  const [open, setOpen] = useState(unfolded)
  const lines = (wanted: Row["kind"]) => file.rows.filter(({ kind }) => kind === wanted).length
  return (
    <details class="card file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary data-stop>
        <ChevronRight />
        <code>{exactly(file.from === null ? file.path : `${file.from} → ${file.path}`)}</code>
        {file.change !== "changed" && <Change change={file.change} />}
        {[...file.remarks, ...(hasWindowsLines(file) ? ["CRLF"] : [])].map((remark) => (
          <span key={remark} class="badge stopped">
            {remark}
          </span>
        ))}
        <Tally added={lines("added")} removed={lines("removed")} />
      </summary>
      {open && <Rows file={file} quote={quote} />}
    </details>
  )
}

export const Diff = ({ review, onQuote }: { review: Review; onQuote: (place: string) => void }) => {
  // Through a ref, so that typing feedback doesn't draw thousands of rows again.
  const quote = useRef(onQuote)
  quote.current = onQuote
  return useMemo(() => {
    const total = (side: "added" | "removed") => review.files.reduce((sum, file) => sum + (file[side] ?? 0), 0)
    const files = parseDiff(review.diff ?? "")
    const drawn = new Set(files.map(({ path }) => path))
    let room = pageRows
    return (
      <section class="stack files" aria-label="Changes" hidden={review.files.length === 0}>
        <h2>
          {count(review.files.length, "file")} changed <Tally added={total("added")} removed={total("removed")} />
        </h2>
        {review.diffTruncated && (
          <Notice tone="asking">
            <strong>The diff is too large, and is cut off in {files.at(-1)?.path}.</strong> Read the rest with git
            before you merge.
            {review.files.filter(({ path }) => !drawn.has(path)).map(({ path }) => `\nNot shown: ${path}`)}
          </Notice>
        )}
        {files.map((file, index) => {
          const weight = weigh(file.rows)
          const unfolded = weight <= room
          if (unfolded) room -= weight
          return <File key={index} file={file} unfolded={unfolded} quote={(place) => quote.current(place)} />
        })}
      </section>
    )
  }, [review])
}
