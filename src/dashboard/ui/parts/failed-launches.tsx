import type { Board, BoardJob, Job } from "../../protocol.ts"
import { call } from "../state/api.ts"
import { swapBack } from "../state/attempts.ts"
import { dismissJob } from "../state/command.ts"
import { wordsFor } from "../state/remedies.ts"
import { inRepository } from "../state/repository.ts"
import { navigate } from "../state/router.ts"
import { draftOf } from "../state/storage.ts"
import { taskFields } from "../state/task-draft.ts"
import { toast } from "../state/toasts.ts"
import { JobStatus } from "./job.tsx"

/** Puts a launch back on the form. A task that is being written there is set aside. */
const editAgain = async (job: BoardJob) => {
  const { result, error } = await call<Job>(`/jobs/${job.id}`)
  if (error) return toast(wordsFor(error))
  const textOf = (name: string) => [result.request[name] ?? []].flat().join("\n")
  if (draftOf("new.prompt") !== textOf("prompt"))
    swapBack(
      `aside.launch/${job.id}`,
      taskFields.map((name) => [`new.${name}`, textOf(name)])
    )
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
