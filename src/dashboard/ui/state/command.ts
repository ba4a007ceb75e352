import { useEffect, useRef, useState } from "preact/hooks"
import type { Job, Problem } from "../../protocol.ts"
import { call, sleep, unreachable } from "./api.ts"
import { recall, remember } from "./storage.ts"

const lostTrack: Problem = {
  tag: "Unreachable",
  message:
    "The dashboard ended while this command ran. The command went on by itself: look for its result before you repeat it."
}

interface Done {
  readonly notices: ReadonlyArray<string>
  /** It had already ended when the page came back to it. */
  readonly missed: boolean
}

export interface Command<A> {
  readonly busy: boolean
  readonly job: Job<A> | null
  readonly problem: Problem | null
  readonly run: (route: string, body?: object) => Promise<void>
  readonly clear: () => void
}

/**
 * Runs a command as a job and polls it, so that a long one holds no connection. After a reload, or a visit to another
 * page, the same `name` picks the job up again.
 */
export const useCommand = <A>(name: string, onDone: (result: A, done: Done) => void = () => {}): Command<A> => {
  const idle = { busy: false, job: null, problem: null }
  const [state, setState] = useState<Pick<Command<A>, "busy" | "job" | "problem">>(idle)
  const own = useRef({ mounted: true, busy: false, onDone })
  own.current.onDone = onDone
  const key = `job.${name}`

  const show = (next: typeof state) => {
    own.current.busy = next.busy
    setState(next)
  }

  const track = async (id: string) => {
    let job: Job<A> | null = null
    for (; own.current.mounted; await sleep(150)) {
      const { result, error } = await call<Job<A>>(`/jobs/${id}`)
      if (!own.current.mounted) return
      job = result ?? job
      const outcome = error ? { error: lostTrack } : job?.outcome
      const missed = !own.current.busy
      show({ busy: !outcome, job, problem: outcome?.error ?? null })
      if (!outcome) continue
      if (error !== unreachable) remember("sessionStorage", key, "")
      if (job?.outcome?.result !== undefined) own.current.onDone(job.outcome.result, { notices: job.notices, missed })
      return
    }
  }

  useEffect(() => {
    const running = recall("sessionStorage", key)
    if (running !== "") void track(running)
    return () => {
      own.current.mounted = false
    }
  }, [])

  const run = async (route: string, body: object = {}) => {
    if (own.current.busy) return
    show({ ...idle, busy: true })
    const { result, error } = await call<Job<A>>(route, body)
    if (error) return show({ ...idle, problem: error })
    remember("sessionStorage", key, result.id)
    await track(result.id)
  }

  return { ...state, run, clear: () => show(idle) }
}
