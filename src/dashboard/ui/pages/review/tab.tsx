import { FileDiff } from "lucide-preact"
import { useEffect } from "preact/hooks"
import { count } from "../../../../domain/naming.ts"
import type { Merged, Review, SessionView } from "../../../protocol.ts"
import { Composer } from "../../parts/composer.tsx"
import { JobStatus } from "../../parts/job.tsx"
import { Markdown } from "../../parts/markdown.tsx"
import { Await, Empty, Notice } from "../../parts/states.tsx"
import { shortCommit } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { useDraft } from "../../state/storage.ts"
import { announceSaved, toast } from "../../state/toasts.ts"
import { Diff } from "./diff.tsx"
import { MergePanel } from "./merge-panel.tsx"

const Summary = ({ note, commits }: { note: string | null; commits: Review["commits"] }) => (
  <section class="card summary" aria-label="Summary">
    <h2>{count(commits.length, "commit")}</h2>
    {note !== null && (
      <div class="note">
        <Markdown text={note} />
      </div>
    )}
    <ol>
      {commits.map(({ id, subject, author }) => (
        <li key={id}>
          <code>{shortCommit(id)}</code> <span>{subject}</span> <small>{author}</small>
        </li>
      ))}
    </ol>
  </section>
)

interface Props {
  readonly session: SessionView
  readonly refusal: string | null | undefined
  readonly closed: boolean
}

/** The gates follow the session, but the diff changes only when asked to, so that nothing unread can be merged. */
export const ReviewTab = ({ session, refusal, closed }: Props) => {
  const shown = useRoute<Review>(`/sessions/${session.id}/diff`)
  const latest = useRoute<Review>(
    `/sessions/${session.id}/review`,
    `${session.updatedAt} ${shown.value?.expect}`,
    4000
  ).value
  const merge = useCommand<Merged>(`merge.${session.id}`, (merged) => merged.closed && announceSaved(merged.closed))
  const draft = useDraft(`feedback.${session.id}`)
  const moved =
    latest !== null &&
    shown.value !== null &&
    (latest.head !== shown.value.head || (latest.commits.length > 0 && latest.expect !== shown.value.expect))
  const nothingShown = shown.value?.commits.length === 0
  useEffect(() => {
    if (moved && nothingShown) shown.reload()
  }, [moved, nothingShown, latest])

  const quote = (place: string) => {
    draft[1](`${draft[0].trimEnd()}\n\n${place}: `.trimStart())
    document.querySelector<HTMLElement>(".composer textarea")?.focus()
  }

  const merged = merge.job?.outcome?.result
  const progress = (
    <section class="stack outcome" aria-label="Merge progress">
      {merged && (
        <Notice tone="review">
          <strong>
            {merged.alreadyLanded ? "Already landed" : "Landed"} on {merged.base} as {shortCommit(merged.commit)}.
          </strong>
          {merged.checked && " The check passed."}
        </Notice>
      )}
      <JobStatus command={merge} />
    </section>
  )
  if (closed) return progress

  return (
    <Await route={shown}>
      {(review) => (
        <div class="reviewing">
          <div class="stack">
            {moved && !nothingShown && (
              <Notice
                tone="asking"
                action={
                  <button type="button" class="small" onClick={shown.reload}>
                    Show the latest
                  </button>
                }
              >
                {latest?.head === review.head ? "What would land has changed" : "The branch has moved"} since this diff
                was loaded.
              </Notice>
            )}
            {progress}
            {nothingShown ? (
              <Empty icon={FileDiff} title={review.landed ? "All of its work has landed" : "Nothing to review yet"}>
                <p>The branch has no commit that {review.base ?? "its base"} lacks.</p>
              </Empty>
            ) : (
              <Summary note={review.session.approval === null ? review.session.note : null} commits={review.commits} />
            )}
          </div>
          <aside class="stack">
            <MergePanel
              session={session}
              review={moved ? review : (latest ?? review)}
              moved={moved}
              merge={merge}
              canSendBack={refusal === null && !session.stopped}
            />
            <section class="card">
              <h2>Feedback</h2>
              <Composer
                session={session}
                refusal={refusal}
                draft={draft}
                label="Feedback"
                placeholder="What should change? Click a line's number to point at it."
                onSent={() => toast("The agent has your feedback.")}
              />
            </section>
          </aside>
          <Diff key={review.expect} review={review} onQuote={quote} />
        </div>
      )}
    </Await>
  )
}
