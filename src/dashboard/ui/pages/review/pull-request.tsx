import { GitPullRequest } from "lucide-preact"
import type { Published, PullRequestReport, SessionView } from "../../../protocol.ts"
import { DraftSwitch } from "../../parts/draft-fields.tsx"
import { JobStatus } from "../../parts/job.tsx"
import { link } from "../../parts/markdown.tsx"
import { pullState } from "../../parts/signs.tsx"
import { Await } from "../../parts/states.tsx"
import { exactly, shortCommit } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { useDraft } from "../../state/storage.ts"
import { toast } from "../../state/toasts.ts"
import type { Reading } from "./reading.ts"

interface PublishProps {
  readonly session: SessionView
  readonly reviewed: { readonly expect: string | null | undefined }
  readonly target: Reading["target"]
  /** The remote's branch that a pull request is for. */
  readonly upstream: string
  /** For the reason that is shown above it. */
  readonly disabled: boolean
}

export const Publish = ({ session: { id, pullRequest }, reviewed, target, upstream, disabled }: PublishProps) => {
  const [draft] = useDraft(`draft.${id}`)
  const publish = useCommand<Published>(["pr"], { session: id })
  const isCurrent = publish.busy || publish.job === null || publish.job.request.expect === reviewed.expect
  const pushed = publish.job?.outcome?.result
  const isOpen = pullRequest?.state === "open"
  const push = (more = {}) => publish.run(`/sessions/${id}/pr`, { ...reviewed, draft: draft !== "", ...more })
  const showAll = () => {
    publish.dismiss()
    target.setTyped(upstream)
    target.setWithInherited(true)
  }
  // The remote lacks commits that the local base has, so it would get more than the diff shows.
  const choices = ["InheritedCommits", "PushDiffers"].includes(publish.problem?.tag ?? "") && (
    <>
      <button type="button" class="small" onClick={showAll}>
        Show what {upstream} would get
      </button>
      {publish.problem?.tag === "InheritedCommits" && (
        <button type="button" class="small" disabled={disabled} onClick={() => push({ ownOnly: true })}>
          Push its own commits only
        </button>
      )}
    </>
  )
  return (
    <>
      <button type="button" disabled={disabled || publish.busy} aria-describedby="merge-reason" onClick={() => push()}>
        <GitPullRequest /> {isOpen ? `Update pull request #${pullRequest.number}` : "Open a pull request"}
      </button>
      {!isOpen && <DraftSwitch draft={`draft.${id}`}>As a draft</DraftSwitch>}
      {isCurrent && <JobStatus command={publish} action={choices} />}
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
  <Await
    route={useRoute<PullRequestReport | null>(
      `/sessions/${session.id}/pr`,
      `${session.pullRequest?.state} ${session.status} ${JSON.stringify(session.waitingFor)}`,
      60_000
    )}
  >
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

const stages = { checks: "Checks", review: "Review", merge: "Merge" }

/** How far a pull request that spex follows has come. */
const Stages = ({ waitingFor }: Pick<SessionView, "waitingFor">) =>
  waitingFor?.kind === "forge" && (
    <ol class="buttons stages" aria-label="Its way to the merge">
      {Object.entries(stages).map(([stage, words]) => {
        const isHere = stage === (waitingFor.waitsFor === "base" ? "checks" : waitingFor.waitsFor)
        return (
          <li key={stage} class={`badge ${isHere ? "working" : "stopped"}`} aria-current={isHere ? "step" : undefined}>
            {words}
          </li>
        )
      })}
    </ol>
  )

export const PullRequestCard = ({ session }: { session: SessionView }) =>
  session.pullRequest && (
    <section class="card" aria-label="Pull request">
      <h2>
        {link(session.pullRequest.url, `Pull request #${session.pullRequest.number}`)}
        <span class="badge stopped">{pullState(session.pullRequest)}</span>
      </h2>
      <Stages waitingFor={session.waitingFor} />
      <Report session={session} />
    </section>
  )
