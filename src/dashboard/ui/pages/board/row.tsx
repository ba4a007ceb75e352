import { useMemo } from "preact/hooks"
import { clip, count, shortId } from "../../../../domain/naming.ts"
import { isUnstartedView } from "../../../../domain/record/controls.ts"
import type { BoardJob, SessionView } from "../../../protocol.ts"
import { MoveButtons } from "../../parts/reorder.tsx"
import { Liveness, NodeName, PhaseSince, Signs } from "../../parts/signs.tsx"
import { exactly } from "../../parts/text.tsx"
import { groupOf } from "../../state/groups.ts"
import { reviewPath, sessionPath } from "../../state/router.ts"

const latest = ({ stuck, note, status, approval }: SessionView) => {
  if (stuck && status === "active") return `${count(stuck.failures, "tool call")} failed in a row: ${stuck.lastError}`
  if (approval && note) return clip(note, 300).replace(/\s*\n\s*/g, " · ")
  // A row has one line, where Markdown's marks would only be noise.
  return (
    note &&
    clip(note.trim(), 300)
      .replace(/\*\*|`|^(#+|[-*]) /gm, "")
      .replace(/\s*\n\s*/g, " · ")
  )
}

interface Props {
  readonly session: SessionView
  /** Its repository's name, where there are several. */
  readonly place: string | null
  /** What it waits for. */
  readonly waiting: string | null
  /** Its latest command. */
  readonly job: BoardJob | undefined
}

/** A merge that is running, or a command that failed after its page was left. */
const JobSign = ({
  job: { command, outcome, dismissed, startedAt },
  session
}: {
  job: BoardJob
  session: SessionView
}) => {
  if (outcome === null) return command === "merge" ? <span class="badge working">merging</span> : null
  const isCurrent = session.updatedAt <= startedAt
  return outcome.error && !dismissed && isCurrent ? <span class="badge error">{command} failed</span> : null
}

const Drawn = ({ session, place, waiting, job }: Props) => {
  const note = [waiting, latest(session)].filter(Boolean).join(" ") || null
  return (
    <li class="row" {...(isUnstartedView(session) && { "data-key": session.id, draggable: true })}>
      <div class="what">
        <div class="line">
          {place !== null && <span class="place">{place}</span>}
          <a href={sessionPath(session)} data-stop>
            {session.title}
          </a>
          <Signs session={session} />
          {job && <JobSign job={job} session={session} />}
        </div>
        <p class={note === null ? "faint" : ""}>{note === null ? "No note yet" : exactly(clip(note, 300))}</p>
      </div>
      <div class="meta">
        <span>{session.node !== null && <NodeName id={session.node} />}</span>
        <span title={`Launcher ${session.launcher}`}>{session.harness}</span>
        <Liveness session={session} />
        <code>{shortId(session.id)}</code>
        <PhaseSince phase={session.phase} />
      </div>
      <div class="next">
        {isUnstartedView(session) && !session.stopped && <MoveButtons title={session.title} />}
        {groupOf(session) === "review" && session.origin === "dispatched" && (
          <a class="button small" href={reviewPath(session)} aria-label={`Review ${shortId(session.id)}`}>
            Review
          </a>
        )}
        {groupOf(session) === "asking" && (
          <a class="button small" href={sessionPath(session)} tabIndex={-1}>
            {session.liveness === "online" ? "Answer" : "Open"}
          </a>
        )}
      </div>
    </li>
  )
}

/** A board may have a thousand rows, of which a change touches one. */
export const Row = (props: Props) => useMemo(() => <Drawn {...props} />, [JSON.stringify(props)])
