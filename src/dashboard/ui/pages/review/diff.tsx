import { ChevronRight } from "lucide-preact"
import { useState } from "preact/hooks"
import { count } from "../../../../domain/naming.ts"
import type { Review } from "../../../protocol.ts"
import { Change } from "../../parts/signs.tsx"
import { Notice } from "../../parts/states.tsx"
import { exactly } from "../../parts/text.tsx"
import { type Comment, pickRows } from "./comments.ts"
import { type FileDiff, parseDiff, type Row } from "./parse-diff.ts"
import { hasWindowsLines, pageRows, Rows } from "./rows.tsx"

/** A minified line costs as much as the rows that it wraps to. */
const weigh = (rows: ReadonlyArray<Row>) => rows.reduce((sum, { text }) => sum + 1 + Math.floor(text.length / 200), 0)

/** Git's own counts, which hold for a diff that was cut off too. */
const Tally = ({ files }: { files: Review["files"] }) => {
  const total = (side: "added" | "removed") => files.reduce((sum, file) => sum + (file[side] ?? 0), 0).toLocaleString()
  return (
    <span class="tally">
      <span class="toned review">+{total("added")}</span> <span class="toned error">−{total("removed")}</span>
    </span>
  )
}

interface FileProps {
  readonly file: FileDiff
  readonly counted: Review["files"]
  readonly unfolded: boolean
  readonly comments: ReadonlyArray<Comment>
  readonly begin: (rows: ReadonlyArray<Row>, earlier?: Comment) => void
}

const File = ({ file, counted, unfolded, comments, begin }: FileProps) => {
  const [open, setOpen] = useState(unfolded || comments.length > 0)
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
        {counted.length > 0 && <Tally files={counted} />}
      </summary>
      {open && <Rows file={file} comments={comments} begin={begin} />}
    </details>
  )
}

interface Props {
  readonly review: Review
  readonly files: ReadonlyArray<FileDiff>
  readonly comments: ReadonlyArray<Comment>
}

export const Diff = ({ review, files, comments }: Props) => {
  const drawn = new Set(files.map(({ path }) => path))
  const counts = new Map(review.files.map((file) => [file.path, [file]]))
  const driftOf = (path: string) => parseDiff(review.drift).find((file) => file.path === path)?.rows ?? []
  let room = pageRows
  return (
    <section class="stack files" aria-label="Changes" hidden={review.files.length === 0}>
      <h2>
        {count(review.files.length, "file")} changed <Tally files={review.files} />
      </h2>
      {review.diffTruncated && (
        <Notice tone="asking">
          <strong>The diff is too large, and is cut off in {files.at(-1)?.path}.</strong> Read the rest with git before
          you merge.
          {review.files.filter(({ path }) => !drawn.has(path)).map(({ path }) => `\nNot shown: ${path}`)}
        </Notice>
      )}
      {files.map((file, index) => {
        const { path, rows } = file
        const weight = weigh(rows)
        const unfolded = weight <= room
        if (unfolded) room -= weight
        return (
          <File
            key={index}
            file={file}
            counted={counts.get(path) ?? []}
            unfolded={unfolded}
            comments={comments.filter((comment) => comment.path === path)}
            begin={(picked, earlier) =>
              "closed" in review.session ||
              pickRows(review.session.id, { commit: review.head ?? "", path, rows: picked }, driftOf(path), earlier)
            }
          />
        )
      })}
    </section>
  )
}
