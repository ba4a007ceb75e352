import { FileDiff } from "lucide-preact"
import { useMemo } from "preact/hooks"
import { count } from "../../../../domain/naming.ts"
import type { Merged, Review, SessionView } from "../../../protocol.ts"
import { Composer } from "../../parts/composer.tsx"
import { Markdown } from "../../parts/markdown.tsx"
import { Await, Empty, Failure } from "../../parts/states.tsx"
import { exactly, shortCommit } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { toast } from "../../state/toasts.ts"
import { CommentBox } from "./comment-box.tsx"
import { type Comment, isSameRow, reviewText, useComments } from "./comments.ts"
import { Diff } from "./diff.tsx"
import { MergePanel } from "./merge-panel.tsx"
import { MergeOutcome, stillApplies } from "./outcome.tsx"
import { parseDiff } from "./parse-diff.ts"
import { PullRequestCard } from "./pull-request.tsx"
import { useReading } from "./reading.ts"

const Summary = ({ note, review: { commits, showsLanded, base } }: { note: string | null; review: Review }) => (
  <section class="card summary" aria-label="Summary">
    <h2>
      {count(commits.length, "commit")}
      {showsLanded && ` landed on ${base}`}
    </h2>
    {note !== null && (
      <div class="note">
        <Markdown text={note} />
      </div>
    )}
    <ol>
      {commits.map(({ id, subject, body, author }) => (
        <li key={id}>
          <code>{shortCommit(id)}</code>
          <div>
            {exactly(subject)}
            {body !== "" && <p class="verbatim soft">{exactly(body)}</p>}
          </div>
          <small>{author}</small>
        </li>
      ))}
    </ol>
  </section>
)

/** For a closed session, which takes no comments. */
export const LandedDiff = ({ id }: { id: string }) => {
  const route = useRoute<Review>(`/sessions/${id}/diff`)
  const files = useMemo(() => parseDiff(route.value?.diff ?? ""), [route.value])
  return (
    <Await route={route}>
      {(review) => (
        <>
          <Summary note={review.session.note} review={review} />
          <Diff review={review} files={files} comments={[]} />
        </>
      )}
    </Await>
  )
}

interface Props {
  readonly session: SessionView
  readonly refusal: string | null | undefined
}

export const ReviewTab = ({ session, refusal }: Props) => {
  const last = useCommand<Merged>(["merge"], { session: session.id })
  const reading = useReading(session, last.busy)
  const { shown } = reading
  const merge = stillApplies(last, reading) ? last : { ...last, job: null, problem: null }
  const files = useMemo(() => parseDiff(shown.value?.diff ?? ""), [shown.value])

  const comments = useComments(session.id)
  const written = comments.filter(({ text }) => text.trim() !== "")
  const isOnScreen = ({ commit, path, rows }: Comment) =>
    commit === shown.value?.head &&
    files.some((file) => file.path === path && file.rows.some((row) => isSameRow(row, rows.at(-1))))
  const along = { drafts: comments.map(({ draft }) => draft), word: (text: string) => reviewText(text, written) }

  return (
    <div class="reviewing">
      <div class="stack">
        <MergeOutcome merge={merge} />
        <Failure problem={reading.problem} />
        <Await route={shown}>
          {(review) =>
            review.commits.length === 0 ? (
              <Empty icon={FileDiff} title={review.landed ? "All of its work has landed" : "Nothing to review yet"}>
                <p>The branch has no commit that {review.base ?? "its base"} lacks.</p>
              </Empty>
            ) : (
              <Summary note={session.approval === null ? session.note : null} review={review} />
            )
          }
        </Await>
      </div>
      <aside class="stack">
        <MergePanel
          session={session}
          reading={reading}
          merge={merge}
          canSendBack={refusal === null && !session.stopped}
        />
        <PullRequestCard session={session} />
        <section class="card" aria-label="Your review">
          <h2>Feedback {written.length > 0 && <small>with {count(written.length, "comment")}</small>}</h2>
          {shown.value &&
            comments.map((one) => !isOnScreen(one) && <CommentBox key={one.draft} comment={one} quoted />)}
          <Composer
            session={session}
            refusal={refusal}
            draft={`feedback.${session.id}`}
            along={written.length > 0 ? along : undefined}
            label="Feedback"
            placeholder="What should change? Click a line's number to comment on it, and Shift-click another to take in the lines between."
            onSent={() => toast("The agent has your feedback.")}
          />
        </section>
      </aside>
      {shown.value && (
        <Diff key={shown.value.expect} review={shown.value} files={files} comments={comments.filter(isOnScreen)} />
      )}
    </div>
  )
}
