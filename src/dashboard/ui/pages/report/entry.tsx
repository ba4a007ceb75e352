import type { ComponentChildren } from "preact"
import { useMemo, useState } from "preact/hooks"
import { count, duration } from "../../../../domain/naming.ts"
import { askCauseOf } from "../../../../domain/record/phase-text.ts"
import type { ReportEntry, SessionView } from "../../../protocol.ts"
import { Composer } from "../../parts/composer.tsx"
import { Markdown } from "../../parts/markdown.tsx"
import { RevertDialog } from "../../parts/session-dialogs.tsx"
import { PhaseSince, Signs } from "../../parts/signs.tsx"
import { shortCommit } from "../../parts/text.tsx"
import { useRepository } from "../../state/repository.ts"
import { reviewPath, sessionPath } from "../../state/router.ts"
import { waitingWords } from "../../state/waiting.ts"
import { Approvals } from "../session/approvals.tsx"
import { Controls, isOffer } from "../session/controls.tsx"
import { Note } from "../session/conversation.tsx"

interface Props {
  readonly entry: ReportEntry
  /** As the board has it, unless it is closed. */
  readonly session: SessionView | undefined
}

const Frame = ({ entry, session, children }: Props & { readonly children: ComponentChildren }) => {
  const { title, phase, seconds, usage, oddities, awaitedBy } = entry
  return (
    <li class="entry stack">
      <div class="line">
        <a href={useRepository().here(sessionPath(entry))} data-stop>
          {title}
        </a>
        {session && <Signs session={session} />}
        <small>
          {entry.isClosed ? "closed" : <PhaseSince phase={session?.phase ?? phase} />} · {duration(seconds)} of work
          {usage && ` · ${usage.totalTokens.toLocaleString()} tokens`}
        </small>
      </div>
      {children}
      {oddities.map((text) => (
        <p key={text} class="verbatim soft">
          {text}
        </p>
      ))}
      {awaitedBy.length > 0 && (
        <p class="soft">{awaitedBy.map((one) => `"${one.title}"`).join(" and ")} can't start until it has landed.</p>
      )}
    </li>
  )
}

/** The need's own remedies, each as the control that gives it. A thousand forms would be slow, so they open on request. */
const Remedies = ({ entry, session }: Props & { readonly session: SessionView }) => {
  const [isOpen, setOpen] = useState(false)
  const actions: ReadonlyArray<string> = entry.need?.remedies.map(({ action }) => action) ?? []
  const { here } = useRepository()
  return (
    <>
      {session.approval !== null && <Approvals session={session} refusal={null} />}
      <div class="buttons remedies">
        {actions.includes("send") && !isOpen && (
          <button type="button" onClick={() => setOpen(true)}>
            {entry.need?.kind === "question" ? "Answer" : "Write to the agent"}
          </button>
        )}
        {actions.includes("review") && (
          <a class="button" href={here(reviewPath(entry))}>
            Review
          </a>
        )}
        <Controls session={session} offers={actions.filter(isOffer)} />
      </div>
      {isOpen && (
        <Composer
          session={session}
          refusal={null}
          draft={`message.${session.id}`}
          label="Message"
          placeholder="Write to the agent"
          hasFocus
        />
      )}
    </>
  )
}

const Open = (props: Props) => {
  const { entry, session } = props
  const cause = entry.need?.cause ?? entry.reason
  const waiting = entry.need === null && waitingWords(entry)
  return (
    <Frame {...props}>
      {waiting && <p>{waiting}</p>}
      {cause && !session?.approval && <Note status={entry.status} cause={askCauseOf(entry.phase)} note={cause} />}
      {entry.need && session && <Remedies entry={entry} session={session} />}
    </Frame>
  )
}

const Landed = (props: Props) => {
  const [[isReverting, setReverting], { here }] = [useState(false), useRepository()]
  const { entry } = props
  const { landing, base, reverted } = entry
  const { files, added, removed } = landing?.size ?? {}
  return (
    <Frame {...props}>
      <p>
        It landed on {base} as {shortCommit(landing?.commit ?? "")}
        {files !== undefined && `, and changed ${count(files, "file")} (+${added} −${removed})`}.
        {landing?.hasMore && " It has gone on since."}
        {reverted !== null && <strong> It was taken back by {shortCommit(reverted)}.</strong>}
      </p>
      <Markdown text={landing?.account.join("\n\n") ?? ""} />
      <div class="buttons">
        <a class="button small" href={here(reviewPath(entry))}>
          Read the diff
        </a>
        {reverted === null && (
          <button type="button" class="small" onClick={() => setReverting(true)}>
            Revert
          </button>
        )}
      </div>
      {isReverting && <RevertDialog session={entry} onClose={() => setReverting(false)} />}
    </Frame>
  )
}

/** A report may have a thousand entries, of which a change touches one. */
export const Entry = ({ asLanded, ...props }: Props & { readonly asLanded: boolean }) =>
  useMemo(() => (asLanded ? <Landed {...props} /> : <Open {...props} />), [JSON.stringify(props)])
