import { Check, CircleDashed, GitMerge, TriangleAlert, X } from "lucide-preact"
import type { Merged, Review, SessionView } from "../../../protocol.ts"
import { DraftSwitch } from "../../parts/draft-fields.tsx"
import { Change } from "../../parts/signs.tsx"
import { Spinner } from "../../parts/states.tsx"
import { shortCommit } from "../../parts/text.tsx"
import type { Command } from "../../state/command.ts"
import { useRepository } from "../../state/repository.ts"
import { draftOf, useDraft } from "../../state/storage.ts"
import { type Gate, gatesOf, leavesPushOpen } from "./gates.ts"
import { SendBack } from "./outcome.tsx"
import { Publish } from "./pull-request.tsx"
import { hasNothingToLand, type Reading } from "./reading.ts"

const marks = {
  passes: <Check class="toned review" aria-label="Passes" />,
  blocks: <X class="toned error" aria-label="Blocks the merge" />,
  warns: <TriangleAlert class="toned asking" aria-label="Warning" />,
  waits: <CircleDashed class="toned stopped" aria-label="Not known yet" />
}

const checkGate = (review: Review, { job, problem }: Command<Merged>): Gate | null => {
  const { check, head, session } = review
  const merged = job?.outcome?.result
  if (merged?.checked && merged.head === head) return { state: "passes", text: `"${check}" passed` }
  if (hasNothingToLand(review)) return null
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
  const [squash, close] = [`squash.${session.id}`, `close.${session.id}`]
  const { typed, setTyped } = target
  const messageDraft = `commit.${session.id}`
  const [message, setMessage] = useDraft(messageDraft)
  const gates = review
    ? [...gatesOf(session, review, target.withInherited), checkGate(review, merge)].filter((gate) => gate !== null)
    : []
  const conflicts = review?.conflicts ?? []
  const rejection = review?.base && conflicts.length > 0 ? { into: review.base, conflicts } : merge.problem?.rejection

  const whyNot = (counts: (gate: Gate) => boolean) => {
    if (merge.busy) return "The merge is running."
    if (shown.problem && typed.trim() === target.into) return shown.problem.summary ?? shown.problem.message
    if (review === null || typed.trim() !== target.into) return "Working out what would land."
    if (moved) return `${moved} since this diff was loaded.`
    const blocking = gates.find((gate) => gate.state === "blocks" && counts(gate))
    if (blocking) return `${blocking.text}.`
    if (hasNothingToLand(review)) return "No commits to land."
    if (review.baseHead === null) return "Name a branch to land on."
    return review.session.note === session.note ? null : "Reading the agent's new note."
  }
  const reason = whyNot(() => true)
  // Inherited commits go, or don't, as the diff shows. About any that it doesn't show, the page has no say.
  const reviewed = {
    expect: review?.expect,
    into: target.into || undefined,
    ...(target.withInherited ? { withInherited: true } : review?.inherited.length ? { ownOnly: true } : {})
  }

  // There is no form, so Enter in a field or on a switch lands nothing.
  const land = () => {
    scrollTo(0, 0)
    const choices = {
      squash: draftOf(squash) !== "",
      close: draftOf(close) !== "",
      message: message.trim() || undefined
    }
    merge.run(`/sessions/${session.id}/merge`, { ...reviewed, ...choices }, [messageDraft])
  }

  return (
    <section class="card merge" aria-label="Merge">
      <h2>Merge</h2>
      {review && <Gates gates={gates} overlay={review.overlay} />}
      {rejection && canSendBack && !moved && <SendBack session={session} reading={reading} rejection={rejection} />}
      <div class="stack choices-of-merge" hidden={review?.landed && hasNothingToLand(review)}>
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
        {(target.withInherited || Boolean(review?.inherited.length)) && (
          <DraftSwitch draft={`inherited.${session.id}`}>Include the commits that it did not make</DraftSwitch>
        )}
        <DraftSwitch draft={squash}>Squash into one commit</DraftSwitch>
        <DraftSwitch draft={close}>Close the session afterwards</DraftSwitch>
        <button type="button" class="primary" disabled={reason !== null} aria-describedby="merge-reason" onClick={land}>
          {merge.busy ? <Spinner /> : <GitMerge />}
          <span>
            Merge {review?.head && review.commits.length > 0 && <code>{shortCommit(review.head)}</code>}{" "}
            {review?.baseHead && `into ${review.base}`}
          </span>
        </button>
        <small id="merge-reason" role="status" class={moved ? "toned asking" : ""} hidden={reason === null}>
          {reason}
        </small>
        {review?.upstream && (
          <Publish
            {...{ session, reviewed, target }}
            upstream={review.upstream}
            disabled={whyNot((gate) => !leavesPushOpen(gate)) !== null}
          />
        )}
        {moved && (
          <button type="button" onClick={shown.reload}>
            Show the latest
          </button>
        )}
      </div>
    </section>
  )
}
