import { useLayoutEffect, useRef } from "preact/hooks"
import { exactly, shortCommit } from "../../parts/text.tsx"
import { setDraft } from "../../state/storage.ts"
import { type Comment, commentToFocus, placeOf, quoteOf, saveComment } from "./comments.ts"

/** Under its lines, or with `quoted` away from them. Leaving it gives the keyboard back to its line. */
export const CommentBox = ({ comment, quoted = false }: { comment: Comment; quoted?: boolean }) => {
  const field = useRef<HTMLTextAreaElement>(null)
  const isWanted = commentToFocus.use() === comment.draft
  useLayoutEffect(() => {
    if (!isWanted) return
    field.current?.focus()
    commentToFocus.set(null)
  }, [isWanted])
  const backToLine = () => field.current?.closest(".comments")?.previousElementSibling?.querySelector("button")?.focus()
  const remove = () => {
    backToLine()
    setDraft(comment.draft, "")
  }
  const onKeyDown = (event: KeyboardEvent) => {
    const isDone = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey))
    if (!isDone || event.isComposing) return
    event.preventDefault()
    if (comment.text.trim() === "") remove()
    else backToLine()
  }
  return (
    <div class="comment stack">
      <div class="buttons">
        <small>
          {exactly(placeOf(comment))} {quoted && `at ${shortCommit(comment.commit)}`}
        </small>
        <button type="button" class="small" onClick={remove}>
          Remove
        </button>
      </div>
      {quoted && <pre>{exactly(quoteOf(comment))}</pre>}
      <textarea
        ref={field}
        aria-label={`Comment on ${placeOf(comment)}`}
        placeholder="It is sent with the rest of your review."
        value={comment.text}
        onKeyDown={onKeyDown}
        onInput={({ currentTarget }) => saveComment({ ...comment, text: currentTarget.value })}
      />
    </div>
  )
}
