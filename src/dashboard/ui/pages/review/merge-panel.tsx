import { Check, CircleDashed, GitMerge, TriangleAlert, X } from "lucide-preact"
import { useState } from "preact/hooks"
import type { Merged, Review, SessionView } from "../../../protocol.ts"
import { Change } from "../../parts/signs.tsx"
import { Spinner } from "../../parts/states.tsx"
import { shortCommit } from "../../parts/text.tsx"
import type { Command } from "../../state/command.ts"
import { useRepository } from "../../state/repository.ts"
import { useDraft } from "../../state/storage.ts"
import { type Gate, gatesOf } from "./gates.ts"
import { SendBack } from "./outcome.tsx"
import { Publish } from "./pull-request.tsx"
import type { Reading } from "./reading.ts"

const marks = {
  passes: <Check class="toned review" aria-label="Passes" />,
  blocks: <X class="toned error" aria-label="Blocks the merge" />,
  warns: <TriangleAlert class="toned asking" aria-label="Warning" />,
  waits: <CircleDashed class="toned stopped" aria-label="Not known yet" />
}

const checkGate = ({ check, head, commits, session }: Review, { job, problem }: Command<Merged>): Gate | null => {
  const merged = job?.outcome?.result
  if (merged?.checked && merged.head === head) return { state: "passes", text: `"${check}" passed` }
  if (commits.length === 0) return null
  if (check === null) return { state: "warns", text: 'No "check" is set in spex.json' }
  if (problem?.tag === "MergeCheckFailed") return { state: "warns", text: `"${check}" failed on this commit` }
  if (session.check?.head === head && session.check.command === check) {
    const { passed } = session.check
    return {
      state: passed ? "passes" : "warns",
      text: `"${check}" ${passed ? "passed" : "failed"} on this commit, and runs again on a merge`
    }
  }
  return { state: "waits", text: `"${check}" will run on the merged result` }
}

const Gates = ({ gates, overlay }: { gates: ReadonlyArray<Gate>; overlay: Review["overlay"] }) => {
  const { specPath } = useRepository()
  return (
    <ul class="gates" aria-label="Gates">
      {gates.map(({ state, text }) => (
        <li key={text} class={state}>
          {marks[state]} {text}
        </li>
      ))}
      {overlay.length > 0 && (
        <li class="buttons">
          <span class="soft">Specs:</span>
          {overlay.map(({ node, change }) => (
            <a key={node} href={specPath(node)}>
              {node} <Change change={change} />
            </a>
          ))}
        </li>
      )}
    </ul>
  )
}

interface Props {
  readonly session: SessionView
  readonly reading: Reading
  readonly canSendBack: boolean
  readonly merge: Command<Merged>
}

export const MergePanel = ({ session, reading, canSendBack, merge }: Props) => {
  const { review, moved, shown, target } = reading
  const [choices, setChoices] = useState({ squash: false, close: false })
  const { typed, setTyped } = target
  const messageDraft = `commit.${session.id}`
  const [message, setMessage] = useDraft(messageDraft)
  const gates = review
    ? [...gatesOf(session, review, target.withInherited), checkGate(review, merge)].filter((gate) => gate !== null)
    : []
  const conflicts = review?.conflicts ?? []
  const rejection = review?.base && conflicts.length > 0 ? { into: review.base, conflicts } : merge.problem?.rejection

  const whyNot = () => {
    if (merge.busy) return "The merge is running."
    if (shown.problem && typed.trim() === target.into) return shown.problem.summary ?? shown.problem.message
    if (review === null || typed.trim() !== target.into) return "Working out what would land."
    if (moved) return `${moved} since this diff was loaded.`
    const blocking = gates.find(({ state }) => state === "blocks")
    if (blocking) return `${blocking.text}.`
    if (review.baseHead === null) return "Name a branch to land on."
    return review.session.note === session.note ? null : "Reading the agent's new note."
  }
  const unready = whyNot()
  const reason =
    unready ??
    (review?.baseIsRemote ? `${review.base} is a remote's branch, so the work lands through a pull request.` : null)
  // Inherited commits go, or don't, as the diff shows.
  const reviewed = {
    expect: review?.expect,
    into: target.into || undefined,
    [target.withInherited ? "withInherited" : "ownOnly"]: true
  }

  const submit = (event: Event) => {
    event.preventDefault()
    if (review === null || reason !== null) return
    scrollTo(0, 0)
    merge.run(`/sessions/${session.id}/merge`, { ...reviewed, ...choices, message: message.trim() || undefined }, [
      messageDraft
    ])
  }
  const choice = (label: string, checked: boolean, set: (checked: boolean) => void) => (
    <label class="switch">
      <input type="checkbox" checked={checked} onChange={() => set(!checked)} />
      {label}
    </label>
  )

  return (
    <section class="card merge" aria-label="Merge">
      <h2>Merge</h2>
      {review && <Gates gates={gates} overlay={review.overlay} />}
      {rejection && canSendBack && !moved && <SendBack session={session} reading={reading} rejection={rejection} />}
      <form class="stack" onSubmit={submit} hidden={review?.landed && review.commits.length === 0}>
        <input
          aria-label="Branch to land on"
          placeholder={session.base === null ? "Branch to land on" : `Land on ${session.base}, or name a branch`}
          spellcheck={false}
          autocapitalize="off"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <input
          aria-label="Commit message"
          placeholder="Commit message (optional)"
          value={message}
          onInput={(event) => setMessage(event.currentTarget.value)}
        />
        {(target.withInherited || Boolean(review?.inherited.length)) &&
          choice("Include the commits that it did not make", target.withInherited, target.setWithInherited)}
        {choice("Squash into one commit", choices.squash, (squash) => setChoices({ ...choices, squash }))}
        {choice("Close the session afterwards", choices.close, (close) => setChoices({ ...choices, close }))}
        <button type="submit" class="primary" disabled={reason !== null} aria-describedby="merge-reason">
          {merge.busy ? <Spinner /> : <GitMerge />}
          <span>
            Merge {review?.head && review.commits.length > 0 && <code>{shortCommit(review.head)}</code>}{" "}
            {review?.baseHead && `into ${review.base}`}
          </span>
        </button>
        <small id="merge-reason" role="status" class={moved ? "toned asking" : ""} hidden={reason === null}>
          {reason}
        </small>
        {review?.hasRemote && <Publish session={session} reviewed={reviewed} disabled={unready !== null} />}
        {moved && (
          <button type="button" onClick={shown.reload}>
            Show the latest
          </button>
        )}
      </form>
    </section>
  )
}
