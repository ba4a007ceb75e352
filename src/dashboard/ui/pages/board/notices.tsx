import type { ComponentChildren } from "preact"
import { count, shortId } from "../../../../domain/naming.ts"
import type { Board, BoardJob, BoardRepository, Closed, Damage, Merged } from "../../../protocol.ts"
import { FailedLaunches } from "../../parts/failed-launches.tsx"
import { Dismiss, JobStatus } from "../../parts/job.tsx"
import { hasSavedWork, SavedWork } from "../../parts/saved-work.tsx"
import { Failure, Notice } from "../../parts/states.tsx"
import { TrainCard } from "../../parts/train.tsx"
import { dismissJob, useCommand } from "../../state/command.ts"
import { wordsFor } from "../../state/remedies.ts"
import { inRepository, repositoryName } from "../../state/repository.ts"
import { sessionPath } from "../../state/router.ts"

const Damaged = ({ damage, mend }: { damage: Damage; mend: ComponentChildren }) => {
  const { session, cure } = damage
  const close = useCommand(["close"], { session })
  const closeButton = !close.busy && (
    <button type="button" class="small" onClick={() => close.run(`/sessions/${session}/close`, { force: true })}>
      Save its work and close
    </button>
  )
  return (
    <>
      <Failure problem={damage} action={cure === "mend" ? mend : cure === "close" && closeButton} />
      <JobStatus command={close} />
    </>
  )
}

const OfRepository = ({
  board,
  repository: { key, corrupt, failure }
}: {
  board: Board
  repository: BoardRepository
}) => {
  const resume = useCommand(["resumeAll"], { repository: key })
  const mend = useCommand(["mend"], { repository: key })
  const retry = useCommand(["retryAll"], { repository: key })
  const [pause] = board.sessions.flatMap(({ waitingFor, repository }) =>
    repository === key && waitingFor?.kind === "pause" ? [waitingFor] : []
  )
  const name = repositoryName(board, key)
  const isHalted = board.sessions.some(
    ({ waitingFor, repository }) => repository === key && waitingFor?.kind === "halted"
  )
  const down = board.sessions.filter(({ server, repository }) => server === "down" && repository === key).length
  const button = (label: string, { busy, run }: typeof resume, route: string) =>
    !busy && (
      <button type="button" class="small" onClick={() => run(inRepository(key, route))}>
        {label}
      </button>
    )
  return (
    <>
      {failure && key !== board.repositories[0]?.key && (
        <Notice tone="asking">
          <strong>{name} is not up to date here.</strong> {wordsFor(failure)}
        </Notice>
      )}
      {down > 0 && (
        <Notice tone="asking" action={button("Resume all", resume, "/resume")}>
          <strong>The shared server {name !== null && `of ${name} `}is down.</strong> {count(down, "session")} can't
          take a message until it is back.
        </Notice>
      )}
      {isHalted && down === 0 && (
        <Notice tone="asking" action={button("Resume all", resume, "/resume")}>
          <strong>The queue {name !== null && `of ${name} `}is halted.</strong> It was stopped, or the machine
          restarted.
        </Notice>
      )}
      <JobStatus command={resume} />
      {pause && (
        <Notice tone="error" action={button("Retry all", retry, "/retry")}>
          <strong>The queue {name !== null && `of ${name} `}is paused.</strong> {pause.reason}
        </Notice>
      )}
      <JobStatus command={retry} />
      {corrupt.map((problem) => (
        <Damaged key={problem.session} damage={problem} mend={button("Mend", mend, "/mend")} />
      ))}
      <JobStatus command={mend} />
      <TrainCard board={board} repository={key} />
    </>
  )
}

/** For someone who left the page while a session closed. Its own page under Closed has the same for good. */
const KeptWork = ({ job }: { job: BoardJob }) => {
  const result = job.outcome?.result
  const closed =
    job.command === "close"
      ? (result as Closed | undefined)
      : job.command === "merge"
        ? (result as Merged | undefined)?.closed
        : null
  return !closed || job.dismissed || !hasSavedWork(closed) ? null : (
    <Notice tone="working" action={<Dismiss onClick={() => dismissJob(job)} />}>
      <a href={inRepository(job.repository, sessionPath(closed))}>{job.title ?? shortId(closed.id)}</a> is closed.
      <SavedWork {...closed} />
    </Notice>
  )
}

/** What needs the user and belongs to no row. */
export const BoardNotices = ({ board }: { board: Board }) => {
  const placed = new Set(board.repositories.flatMap(({ corrupt }) => corrupt.map(({ message }) => message)))
  return (
    <>
      {board.repositories.map((repository) => (
        <OfRepository key={repository.key} board={board} repository={repository} />
      ))}
      {board.corrupt.map(
        (problem) => !placed.has(problem.message) && <Failure key={problem.message} problem={problem} />
      )}
      {board.jobs.map((job) => (
        <KeptWork key={job.id} job={job} />
      ))}
      <FailedLaunches board={board} />
    </>
  )
}
