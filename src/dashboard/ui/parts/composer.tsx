import { ListEnd, SendHorizontal } from "lucide-preact"
import { useId, useLayoutEffect, useRef } from "preact/hooks"
import { isUnstartedView as isUnstarted } from "../../../domain/record/controls.ts"
import type { SessionView } from "../../protocol.ts"
import { useCommand } from "../state/command.ts"
import { submitKey, submitOnChord } from "../state/keyboard.ts"
import { useDraft } from "../state/storage.ts"
import { AttachButton, ImageList, useImages } from "./images.tsx"
import { JobStatus } from "./job.tsx"
import { Spinner } from "./states.tsx"

const whyNoMessage = ({ stopped }: SessionView, refusal: string | null | undefined) =>
  refusal ?? (stopped ? "The session is stopped. Resume it to send a message." : null)

interface Props {
  readonly session: SessionView
  readonly refusal: string | null | undefined
  readonly label: string
  readonly placeholder: string
  /** The name of its draft. */
  readonly draft: string
  /** Other drafts that go out in the same message, and how that is then worded. */
  readonly along?: { readonly drafts: ReadonlyArray<string>; readonly word: (text: string) => string } | undefined
  readonly onSent?: () => void
  /** It takes the keyboard as it appears. */
  readonly hasFocus?: boolean
}

export const Composer = ({ session, refusal, label, placeholder, draft, along, onSent, hasFocus }: Props) => {
  const field = useRef<HTMLTextAreaElement>(null)
  useLayoutEffect(() => (hasFocus ? field.current?.focus() : undefined), [])
  const [text, setText] = useDraft(draft)
  const images = useImages(`images.${draft}`)
  const send = useCommand(["send"], { session: session.id }, onSent)
  const hintId = useId()
  const reason = whyNoMessage(session, refusal)
  const steering = session.status === "active" || session.approval !== null
  // A message to a session that waits for its retry would start that turn at once.
  const canQueue = reason === null && !isUnstarted(session) && (steering || session.status === "queued")
  const hint = () => {
    if (send.busy) return "Sending."
    if (isUnstarted(session)) return "Adds to its prompt."
    return steering ? "Steer the running turn, or queue the next." : "Starts the next turn."
  }
  const submit = (event: SubmitEvent) => {
    event.preventDefault()
    if (send.busy) return
    const body = {
      text: along?.word(text) ?? text,
      image: images.paths,
      queue: event.submitter?.dataset.queue !== undefined
    }
    send.run(`/sessions/${session.id}/send`, body, [draft, `images.${draft}`, ...(along?.drafts ?? [])])
  }

  return (
    <form class="composer stack" onSubmit={submit} onKeyDown={submitOnChord} {...images.handlers}>
      <JobStatus command={send} quiet />
      <ImageList images={images} />
      <div class="box">
        <textarea
          ref={field}
          aria-label={label}
          aria-keyshortcuts="/"
          aria-describedby={hintId}
          rows={2}
          placeholder={reason === null ? placeholder : ""}
          disabled={reason !== null}
          required={along === undefined}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <div class="buttons">
          <small id={hintId}>{reason ?? hint()}</small>
          {reason === null && <AttachButton images={images} />}
          {reason === null && <kbd class="wide-only">{submitKey}</kbd>}
          <button type="submit" class="primary small" disabled={reason !== null || send.busy || images.busy}>
            {send.busy ? <Spinner /> : <SendHorizontal />}{" "}
            {along ? "Send the review" : steering && reason === null ? "Steer" : "Send"}
          </button>
          {canQueue && (
            <button type="submit" class="small" data-queue disabled={send.busy || images.busy}>
              <ListEnd /> Queue
            </button>
          )}
        </div>
      </div>
    </form>
  )
}
