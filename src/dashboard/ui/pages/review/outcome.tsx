import type { Merged, Rejection, SessionView } from "../../../protocol.ts"
import { JobStatus } from "../../parts/job.tsx"
import { Notice } from "../../parts/states.tsx"
import { shortCommit } from "../../parts/text.tsx"
import { type Command, useCommand } from "../../state/command.ts"
import { hasNothingToLand, type Reading } from "./reading.ts"

/** A merge's result belongs to the commit and the target that it was about, and goes when either moves on. */
export const stillApplies = (
  { busy, job, problem }: Command<Merged>,
  { head, onto, review, shown, target }: Reading
) => {
  if (busy || job === null) return true
  const { expect = "", into = "" } = job.request
  if (problem?.tag === "HeadMoved")
    return review?.expect === expect || (head !== shown.value?.head && shown.value?.expect === expect)
  if (into !== target.into || !head?.startsWith(expect.split(".")[0] ?? "")) return false
  return problem === null ? review !== null && hasNothingToLand(review) : (problem.onto ?? onto) === onto
}

interface SendBackProps {
  readonly session: SessionView
  readonly reading: Reading
  readonly rejection: Rejection
}

export const SendBack = ({ session: { id }, reading: { review, target }, rejection }: SendBackProps) => {
  const send = useCommand(["sendBack"], { session: id })
  const body = { ...rejection, head: review?.head, withInherited: target.withInherited }
  const isSent = send.job?.outcome?.result !== undefined && send.job.request.head === review?.head
  return (
    <div class="stack">
      <div class="buttons">
        <button
          type="button"
          class="small"
          disabled={send.busy}
          onClick={() => send.run(`/sessions/${id}/sendBack`, body)}
        >
          Send back
        </button>
        <small role="status">
          {isSent
            ? "Sent back to the agent."
            : `Asks the agent to ${rejection.check ? "make the check pass" : "resolve the conflict"}.`}
        </small>
      </div>
      {!isSent && (send.busy || send.job === null || send.job.request.head === review?.head) && (
        <JobStatus command={send} />
      )}
    </div>
  )
}

export const MergeOutcome = ({ merge }: { merge: Command<Merged> }) => {
  const merged = merge.job?.outcome?.result
  return (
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
}
