/** Commands run as jobs. The server keeps each one and the board brings it here, so a page only has to look. */
import { useEffect, useRef } from "preact/hooks"
import type { BoardJob, CommandName, Problem } from "../../protocol.ts"
import { call, sleep, unreachable } from "./api.ts"
import { cell } from "./cell.ts"
import { live } from "./live.ts"
import { draftOf, draftsUnder, setDraft, useDraft } from "./storage.ts"

/** A request that the board doesn't show as a job yet. */
interface Attempt {
  readonly id: string
  readonly what: string
  readonly problem: Problem | null
}

const attempts = cell<Readonly<Partial<Record<string, Attempt>>>>({})
const setAttempt = (slot: string, attempt: Attempt | undefined) => attempts.set({ ...attempts.get(), [slot]: attempt })

const tries = 10

/** The server starts one job for each id, so a request whose answer was lost can safely be made again. */
const post = async (slot: string, route: string, body: object, used: ReadonlyArray<string>) => {
  const what = JSON.stringify([route, body])
  const earlier = attempts.get()[slot]
  const id = earlier?.what === what ? earlier.id : crypto.randomUUID()
  setAttempt(slot, { id, what, problem: null })
  setDraft(`job.${slot}`, id)
  setDraft(`sent.${id}`, JSON.stringify(used.map((name) => [name, draftOf(name)])))
  for (let attempt = 1; attempts.get()[slot]?.id === id; attempt++) {
    const { error } = await call(route, body, { "idempotency-key": id })
    if (error === undefined || attempts.get()[slot]?.id !== id) return
    if (error !== unreachable) setDraft(`sent.${id}`, "")
    if (error !== unreachable || attempt === tries) return setAttempt(slot, { id, what, problem: error })
    await sleep(1000)
  }
}

/** Whichever page is open, a draft goes once its command has succeeded, and only if it is still the text that was sent. */
export const startCommands = () =>
  live.watch(({ board }) => {
    const jobOf = (id: string | undefined) => board?.jobs.find((job) => job.id === id)
    for (const { name, value } of draftsUnder<ReadonlyArray<[string, string]>>("sent.")) {
      const outcome = jobOf(name.slice("sent.".length))?.outcome
      if (!outcome) continue
      if (!outcome.error) for (const [draft, text] of value) if (draftOf(draft) === text) setDraft(draft, "")
      setDraft(name, "")
    }
    for (const [slot, attempt] of Object.entries(attempts.get())) if (jobOf(attempt?.id)) setAttempt(slot, undefined)
  })

/** Each of these undoes or outdates the others, so only the latest is shown. */
export const controlCommands = ["interrupt", "stop", "resume", "retry"] as const

export const dismissJob = ({ id }: BoardJob) => void call(`/jobs/${id}/dismiss`, {})

export interface Command<A = unknown> {
  readonly busy: boolean
  /** The latest, unless it was dismissed. */
  readonly job: BoardJob<A> | null
  readonly problem: Problem | null
  /** `used` names the drafts that the body was made from. */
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
  const attempt = attempts.use()[slot]
  const latest = live
    .use()
    .board?.jobs.findLast(
      (job) =>
        names.includes(job.command as CommandName) &&
        job.session === (session ?? null) &&
        job.repository === (repository ?? job.repository) &&
        job.request.request === request &&
        (!own || job.id === asked)
    ) as BoardJob<A> | undefined
  const job = attempt || !latest || latest.dismissed ? null : latest
  const busy = attempt ? attempt.problem === null : job?.outcome === null

  const wasBusy = useRef(false)
  useEffect(() => {
    if (wasBusy.current && job?.id === asked && job.outcome?.result !== undefined) onDone(job.outcome.result, job)
    wasBusy.current = busy
  }, [busy])

  return {
    busy,
    job,
    problem: attempt?.problem ?? job?.outcome?.error ?? null,
    run: (route, body = {}, used = []) => {
      // A second click can come before the button has been disabled.
      if (attempts.get()[slot]?.problem !== null) void post(slot, route, body, used)
    },
    dismiss: () => {
      if (busy) return
      setAttempt(slot, undefined)
      if (latest) dismissJob(latest)
    }
  }
}
