import type { Board, BoardJob, Job } from "../../protocol.ts"
import { call } from "../state/api.ts"
import { dismissJob } from "../state/command.ts"
import { wordsFor } from "../state/remedies.ts"
import { inRepository } from "../state/repository.ts"
import { navigate } from "../state/router.ts"
import { draftOf, setDraft } from "../state/storage.ts"
import { toast } from "../state/toasts.ts"
import { JobStatus } from "./job.tsx"

/** Puts a launch back on the form. A prompt that is being written there is kept, above it. */
const editAgain = async (job: BoardJob) => {
  const { result, error } = await call<Job>(`/jobs/${job.id}`)
  if (error) return toast(wordsFor(error))
  const { prompt = "", ...others } = result.request
  const typed = draftOf("new.prompt")
  setDraft("new.prompt", typed === prompt || typed.trim() === "" ? prompt : `${typed}\n\n${prompt}`)
  for (const [name, value] of Object.entries(others))
    if (draftOf(`new.${name}`) === "") setDraft(`new.${name}`, [value].flat().join("\n"))
  dismissJob(job)
  navigate(inRepository(job.repository, "/new"))
}

/** A launch that failed has left no session, so this is all that says so. It stays until it is dealt with. */
export const FailedLaunches = ({ board }: { board: Board }) => (
  <>
    {board.jobs
      .filter(({ command, outcome, dismissed }) => command === "launch" && outcome?.error && !dismissed)
      .map((job) => (
        <section key={job.id} class="stack" aria-label="Failed launch">
          <h2>"{job.title}" did not start</h2>
          <JobStatus
            command={{ busy: false, job, problem: job.outcome?.error ?? null, dismiss: () => dismissJob(job) }}
            action={
              <button type="button" class="small" onClick={() => editAgain(job)}>
                Edit and try again
              </button>
            }
          />
        </section>
      ))}
  </>
)
