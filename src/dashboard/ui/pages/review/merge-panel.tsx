import { Check, CircleDashed, GitMerge, TriangleAlert, X } from "lucide-preact"
import { useState } from "preact/hooks"
import type { Merged, Review, SessionView } from "../../../protocol.ts"
import { Change } from "../../parts/signs.tsx"
import { Spinner } from "../../parts/states.tsx"
import { shortCommit } from "../../parts/text.tsx"
import type { Command } from "../../state/command.ts"
import { specPath } from "../../state/router.ts"
import { type Gate, gatesOf } from "./gates.ts"

const marks = {
  passes: <Check class="toned review" aria-label="Passes" />,
  blocks: <X class="toned error" aria-label="Blocks the merge" />,
  warns: <TriangleAlert class="toned asking" aria-label="Warning" />,
  waits: <CircleDashed class="toned stopped" aria-label="Not known yet" />
}

const checkGate = ({ check, head, commits }: Review, { job, problem }: Command<Merged>): Gate | null => {
  const merged = job?.outcome?.result
  if (merged?.checked && merged.head === head) return { state: "passes", text: `"${check}" passed` }
  if (commits.length === 0) return null
  if (check === null) return { state: "warns", text: 'No "check" is set in spex.json' }
  if (problem?.tag === "MergeCheckFailed") return { state: "warns", text: `"${check}" failed last time` }
  return { state: "waits", text: `"${check}" will run on the merged result` }
}

interface Props {
  readonly session: SessionView
  readonly review: Review
  readonly moved: boolean
  readonly canSendBack: boolean
  readonly merge: Command<Merged>
}

export const MergePanel = ({ session, review, moved, canSendBack, merge }: Props) => {
  const { head, base, baseHead, commits, conflicts, overlay } = review
  const [choices, setChoices] = useState({ squash: false, close: false, sendBack: false })
  const [into, setInto] = useState("")
  const [message, setMessage] = useState("")
  const gates = [...gatesOf(session, review), checkGate(review, merge)].filter((gate) => gate !== null)
  const landed = review.landed && commits.length === 0
  // Trying the merge is how a conflict gets sent back.
  const tolerated = choices.sendBack && conflicts.length > 0 ? 1 : 0
  const blocked = moved || gates.filter(({ state }) => state === "blocks").length > tolerated

  const submit = (event: Event) => {
    event.preventDefault()
    scrollTo(0, 0)
    void merge.run(`/sessions/${session.id}/merge`, {
      ...choices,
      expect: review.expect,
      // The diff shows only its own work.
      ownOnly: review.inherited.length > 0,
      message: message.trim() || undefined,
      into: baseHead === null ? into.trim() : undefined
    })
  }
  const choice = (name: keyof typeof choices, label: string) => (
    <label class="switch">
      <input
        type="checkbox"
        checked={choices[name]}
        onChange={() => setChoices({ ...choices, [name]: !choices[name] })}
      />
      {label}
    </label>
  )

  return (
    <section class="card merge" aria-label="Merge">
      <h2>Merge</h2>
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
      <form class="stack" onSubmit={submit} hidden={landed}>
        {baseHead === null && (
          <input
            required
            aria-label="Branch to land on"
            placeholder="Branch to land on"
            value={into}
            onInput={(event) => setInto(event.currentTarget.value)}
          />
        )}
        <input
          aria-label="Commit message"
          placeholder="Commit message (optional)"
          value={message}
          onInput={(event) => setMessage(event.currentTarget.value)}
        />
        {choice("squash", "Squash into one commit")}
        {choice("close", "Close the session afterwards")}
        {canSendBack && choice("sendBack", "Send a conflict or a failed check back")}
        <button type="submit" class="primary" disabled={merge.busy || blocked}>
          {merge.busy ? <Spinner /> : <GitMerge />}
          <span>
            Merge {head !== null && commits.length > 0 && <code>{shortCommit(head)}</code>}{" "}
            {baseHead !== null && `into ${base}`}
          </span>
        </button>
      </form>
    </section>
  )
}
