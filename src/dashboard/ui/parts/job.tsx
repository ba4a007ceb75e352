import { X } from "lucide-preact"
import type { ComponentChildren } from "preact"
import { useLayoutEffect, useRef } from "preact/hooks"
import { clip } from "../../../domain/naming.ts"
import type { BoardJob, Job, Problem } from "../../protocol.ts"
import { useRoute } from "../state/api.ts"
import { swapBack } from "../state/attempts.ts"
import { type Command, controlCommands, useCommand } from "../state/command.ts"
import { buttonFor } from "../state/remedies.ts"
import { inRepository } from "../state/repository.ts"
import { setDraft } from "../state/storage.ts"
import { Busy, Failure, Notice } from "./states.tsx"
import { uncoloured } from "./text.tsx"

/**
 * Keeps a scrolling box at its end as it grows, unless the reader has scrolled up. Something in it with `data-read-first`
 * is shown from its start instead.
 */
export const useTail = <E extends HTMLElement>() => {
  const ref = useRef<E>(null)
  const following = useRef(true)
  const shown = useRef<Element | null>(null)
  useLayoutEffect(() => {
    const box = ref.current
    const first = box?.querySelector("[data-read-first]") ?? null
    if (box && first && (first !== shown.current || following.current)) {
      box.scrollBy(0, first.getBoundingClientRect().top - box.getBoundingClientRect().top - 12)
    } else if (first === null && (following.current || shown.current !== null)) box?.scrollTo(0, box.scrollHeight)
    shown.current = first
  })
  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }) => {
    following.current = shown.current === null && box.scrollHeight - box.scrollTop - box.clientHeight < 40
  }
  return { ref, onScroll }
}

export const Terminal = ({ text, cut = false }: { text: string; cut?: boolean }) => (
  <pre class="terminal" role="log" aria-label="Output" {...useTail<HTMLPreElement>()}>
    {cut && "… earlier output is left out\n"}
    {uncoloured(text)}
  </pre>
)

const Output = ({ job: { id, outcome } }: { job: BoardJob }) => {
  const { value } = useRoute<Job>(`/jobs/${id}`, outcome === null, outcome === null ? 250 : null)
  return value?.output ? <Terminal text={value.output} cut={value.outputCut} /> : null
}

export const Dismiss = ({ onClick }: { onClick: () => void }) => (
  <button type="button" class="icon small" aria-label="Dismiss" onClick={onClick}>
    <X />
  </button>
)

/** The button that puts a failure right. The session's heading or the board then shows how that goes. */
const Remedy = ({ problem, job, onUsed }: { problem: Problem; job: BoardJob; onUsed: () => void }) => {
  const { session, repository } = job
  const resume = useCommand(controlCommands, { session: session ?? "" })
  const mend = useCommand(["mend"], { repository })
  const kind = buttonFor(problem)
  if (kind === null || (kind === "resume" && session === null)) return null
  const act = () => {
    onUsed()
    if (kind === "resume") resume.run(`/sessions/${session}/resume`)
    else mend.run(inRepository(repository, "/mend"))
  }
  return (
    <button type="button" class="small" onClick={act}>
      {kind === "resume" ? "Resume the session" : "Mend"}
    </button>
  )
}

interface Props {
  readonly command: Omit<Command, "run">
  /** A button beside it already shows that it is busy. */
  readonly quiet?: boolean
  readonly action?: ComponentChildren
}

const Aside = ({ name, value }: NonNullable<Command["aside"]>[number]) => (
  <Notice
    tone="asking"
    action={
      <>
        <button type="button" class="small" onClick={() => swapBack(name, value)}>
          Swap it back
        </button>
        <button type="button" class="small" onClick={() => setDraft(name, "")}>
          Discard
        </button>
      </>
    }
  >
    This draft was not sent, and is set aside: "{clip(value.find(([, text]) => text)?.[1] ?? "", 200)}"
  </Notice>
)

/** What a command is doing, what it has printed, and why it failed. */
export const JobStatus = ({ command: { busy, job, problem, aside, dismiss }, quiet = false, action }: Props) => {
  const refusal = useRef<HTMLDivElement>(null)
  const wasBusy = useRef(false)
  useLayoutEffect(() => {
    if (wasBusy.current) refusal.current?.scrollIntoView({ block: "nearest" })
    wasBusy.current = busy
  }, [busy])
  const prints = ["launch", "merge", "revert", "pr"].includes(job?.command ?? "")
  return (
    <>
      {job && prints && <Output job={job} />}
      {busy && !quiet && <Busy>{job?.progress ?? "Starting"}</Busy>}
      {job && job.notices.length > 0 && (
        <Notice tone="working" action={!busy && !problem && <Dismiss onClick={dismiss} />}>
          {job.notices.join("\n")}
        </Notice>
      )}
      {problem && (
        <div ref={refusal}>
          <Failure
            problem={problem}
            action={
              <>
                {action}
                {job && <Remedy problem={problem} job={job} onUsed={dismiss} />}
                <Dismiss onClick={dismiss} />
              </>
            }
          />
        </div>
      )}
      {aside?.map((one) => (
        <Aside key={one.name} {...one} />
      ))}
    </>
  )
}
