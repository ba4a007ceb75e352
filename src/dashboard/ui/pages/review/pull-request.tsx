import { GitPullRequest } from "lucide-preact"
import { useState } from "preact/hooks"
import type { Published, PullRequestReport, SessionView } from "../../../protocol.ts"
import { JobStatus } from "../../parts/job.tsx"
import { link } from "../../parts/markdown.tsx"
import { pullState } from "../../parts/signs.tsx"
import { Await } from "../../parts/states.tsx"
import { exactly, shortCommit } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { toast } from "../../state/toasts.ts"

interface PublishProps {
  readonly session: SessionView
  readonly reviewed: { readonly expect: string | null | undefined }
  /** For the reason that is shown above it. */
  readonly disabled: boolean
}

export const Publish = ({ session: { id, pullRequest }, reviewed, disabled }: PublishProps) => {
  const [draft, setDraft] = useState(false)
  const publish = useCommand<Published>(["pr"], { session: id })
  const isCurrent = publish.busy || publish.job === null || publish.job.request.expect === reviewed.expect
  const pushed = publish.job?.outcome?.result
  const isOpen = pullRequest?.state === "open"
  return (
    <>
      <button
        type="button"
        disabled={disabled || publish.busy}
        aria-describedby="merge-reason"
        onClick={() => publish.run(`/sessions/${id}/pr`, { ...reviewed, draft })}
      >
        <GitPullRequest /> {isOpen ? `Update pull request #${pullRequest.number}` : "Open a pull request"}
      </button>
      <label class="switch" hidden={isOpen}>
        <input type="checkbox" checked={draft} onChange={() => setDraft(!draft)} /> As a draft
      </label>
      {isCurrent && <JobStatus command={publish} />}
      {isCurrent && pushed && (
        <small role="status">
          Pushed {shortCommit(pushed.commit)} to {pushed.remote}/{pushed.branch}.
          {pushed.pullRequest === null && " spex doesn't know that remote's forge, so open the pull request there."}
        </small>
      )}
    </>
  )
}

const tones = {
  passed: "review",
  failed: "error",
  pending: "working",
  skipped: "stopped",
  cancelled: "stopped",
  unknown: "asking"
}
const verdicts = { approved: "approved", changesRequested: "asks for changes" }

/** Only the comments on screen are sent, so that nobody else's words reach the agent unread. */
const SendFeedback = ({
  session,
  report: { checks, comments }
}: {
  session: SessionView
  report: PullRequestReport
}) => {
  const send = useCommand<Pick<PullRequestReport, "checks" | "comments">>(
    ["sendFeedback"],
    { session: session.id },
    (sent) =>
      toast(sent.checks.length + sent.comments.length > 0 ? "The agent has them." : "There was nothing new to send.")
  )
  if (comments.length === 0 && checks.every(({ state }) => state !== "failed")) return null
  return (
    <li class="stack">
      <button
        type="button"
        class="small"
        disabled={send.busy}
        onClick={() => send.run(`/sessions/${session.id}/sendFeedback`, { comments: comments.map(({ id }) => id) })}
      >
        Send failed checks and comments
      </button>
      <JobStatus command={send} />
    </li>
  )
}

const Report = ({ session }: { session: SessionView }) => (
  <Await route={useRoute<PullRequestReport | null>(`/sessions/${session.id}/pr`, session.updatedAt, 20_000)}>
    {(report) =>
      report && (
        <ul class="subagents">
          {report.checks.map(({ name, state, summary, url }, index) => (
            <li key={index}>
              <strong>{url === null ? name : link(url, name)}</strong>
              <span class={`badge ${tones[state]}`}>{state}</span>
              <p class="soft">{summary}</p>
            </li>
          ))}
          {report.checks.length === 0 && <li class="soft">No checks have reported.</li>}
          {report.comments.map(({ id, author, verdict, path, line, text }) => (
            <li key={id}>
              <strong>
                {author} {path !== null && <code class="soft">{line === null ? path : `${path}:${line}`}</code>}
              </strong>
              {verdict && (
                <span class={`badge ${verdict === "approved" ? "review" : "asking"}`}>{verdicts[verdict]}</span>
              )}
              <p class="verbatim whole">{exactly(text.replaceAll("\r\n", "\n"))}</p>
            </li>
          ))}
          <SendFeedback session={session} report={report} />
        </ul>
      )
    }
  </Await>
)

export const PullRequestCard = ({ session }: { session: SessionView }) =>
  session.pullRequest && (
    <section class="card" aria-label="Pull request">
      <h2>
        {link(session.pullRequest.url, `Pull request #${session.pullRequest.number}`)}
        <span class="badge stopped">{pullState(session.pullRequest)}</span>
      </h2>
      <Report session={session} />
    </section>
  )
