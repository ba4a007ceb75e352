import { useLayoutEffect, useRef } from "preact/hooks"
import type { Command } from "../state/command.ts"
import { Busy, Failure, Notice } from "./states.tsx"
import { uncoloured } from "./text.tsx"

/** Keeps a scrolling box at its end as it grows, unless the reader has scrolled up. */
export const useTail = <E extends HTMLElement>() => {
  const ref = useRef<E>(null)
  const following = useRef(true)
  useLayoutEffect(() => {
    if (following.current) ref.current?.scrollTo(0, ref.current.scrollHeight)
  })
  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }) => {
    following.current = box.scrollHeight - box.scrollTop - box.clientHeight < 40
  }
  return { ref, onScroll }
}

/** What a command is doing, what it has printed, and why it failed. */
export const JobStatus = <A,>({
  command: { busy, job, problem },
  quiet = false
}: {
  command: Command<A>
  quiet?: boolean
}) => {
  const tail = useTail<HTMLPreElement>()
  return (
    <>
      {job?.output && (
        <pre class="terminal" role="log" aria-label="Output" {...tail}>
          {job.outputCut && "… earlier output is left out\n"}
          {uncoloured(job.output)}
        </pre>
      )}
      {busy && !quiet && <Busy>{job?.progress ?? "Starting"}</Busy>}
      {job?.notices.map((notice) => (
        <Notice key={notice} tone="working">
          {notice}
        </Notice>
      ))}
      <Failure problem={problem} />
    </>
  )
}
