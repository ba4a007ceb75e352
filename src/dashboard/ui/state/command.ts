/** Commands run as jobs. The server keeps each one and the board brings it here, so a page only has to look. */
import { useEffect, useRef } from "preact/hooks"
import type { BoardJob, CommandName, Problem } from "../../protocol.ts"
import { call } from "./api.ts"
import { attempts, setAside, setTrouble, submit, troubleOf } from "./attempts.ts"
import { live } from "./live.ts"
import { useDraft } from "./storage.ts"

/** Each of these undoes or outdates the others, so only the latest is shown. */
export const controlCommands = ["interrupt", "stop", "resume", "retry"] as const

export const dismissJob = ({ id }: BoardJob) => void call(`/jobs/${id}/dismiss`, {})

export interface Command<A = unknown> {
  readonly busy: boolean
  /** The latest, unless it was dismissed. */
  readonly job: BoardJob<A> | null
  readonly problem: Problem | null
  /** Drafts that were refused while newer ones had their place. */
  readonly aside?: ReturnType<typeof setAside>
  /** `used` names the drafts that the body was made from. They are handed over. */
  readonly run: (route: string, body?: object, used?: ReadonlyArray<string>) => void
  readonly dismiss: () => void
}

/** Which jobs are meant. With `own`, it is only the one that this tab asked for. */
interface Subject {
  readonly session?: string
  readonly repository?: string
  readonly request?: string
  readonly own?: true
}

/** `onDone` hears of a success that this tab asked for, and that it saw happen. */
export const useCommand = <A>(
  names: ReadonlyArray<CommandName>,
  { session, repository, request, own }: Subject,
  onDone: (result: A, job: BoardJob<A>) => void = () => {}
): Command<A> => {
  const slot = [...names, session, repository, request].filter(Boolean).join(".")
  const [asked] = useDraft(`job.${slot}`)
  const jobs = live.use().board?.jobs ?? []
  const isUnseen = () =>
    attempts().some((one) => one.slot === slot && !live.get().board?.jobs.some(({ id }) => id === one.id))
  const trouble = troubleOf(slot)
  const latest = jobs.findLast(
    (job) =>
      names.includes(job.command as CommandName) &&
      job.session === (session ?? null) &&
      job.repository === (repository ?? job.repository) &&
      job.request.request === request &&
      (!own || job.id === asked)
  ) as BoardJob<A> | undefined
  const job = isUnseen() || trouble || !latest || latest.dismissed ? null : latest
  const busy = isUnseen() || job?.outcome === null

  const wasBusy = useRef(false)
  useEffect(() => {
    if (wasBusy.current && job?.id === asked && job.outcome?.result !== undefined) onDone(job.outcome.result, job)
    wasBusy.current = busy
  }, [busy])

  return {
    busy,
    job,
    problem: trouble ?? job?.outcome?.error ?? null,
    aside: setAside(slot),
    run: (route, body = {}, used = []) => {
      // A second click can come before the button has been disabled.
      if (own || !isUnseen()) submit(slot, route, body, used)
    },
    dismiss: () => {
      setTrouble(slot, null)
      if (latest && !busy) dismissJob(latest)
    }
  }
}
