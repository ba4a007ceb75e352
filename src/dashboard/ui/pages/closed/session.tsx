import { count, shortId } from "../../../../domain/naming.ts"
import type { ClosedSession, Merged } from "../../../protocol.ts"
import { JobStatus } from "../../parts/job.tsx"
import { hasSavedWork, SavedWork } from "../../parts/saved-work.tsx"
import { Title } from "../../parts/shell.tsx"
import { Notice } from "../../parts/states.tsx"
import { Age, shortCommit } from "../../parts/text.tsx"
import { useCommand } from "../../state/command.ts"
import { MergeOutcome } from "../review/outcome.tsx"
import { LandedDiff } from "../review/tab.tsx"
import { DetailsCard, Steps } from "../session/aside.tsx"
import { Controls } from "../session/controls.tsx"
import { Entry, withoutRepeats } from "../session/conversation.tsx"
import { SessionTabs } from "../session/tabs.tsx"
import { ClosedSigns } from "./list.tsx"

export const ClosedSessionPage = ({
  closed: { session, events, entries, entriesLeftOut },
  reviewing
}: {
  closed: ClosedSession
  reviewing: boolean
}) => {
  const { id, title, landed, base, closedAt, usage, historyError } = session
  const merge = useCommand<Merged>(["merge"], { session: id })
  const close = useCommand(["close"], { session: id })
  const showsDiff = reviewing && (landed ?? session.reverted) !== null
  return (
    <>
      <Title text={title} />
      <div class="heading session">
        <div>
          <h1>{title}</h1>
          <div class="meta">
            <span class="badge stopped">Closed</span>
            <ClosedSigns session={session} />
            <code>{shortId(id)}</code>
            <Age at={closedAt} label="Closed" />
          </div>
        </div>
        {landed !== null && <Controls session={session} offers={["revert"]} />}
      </div>
      <Notice tone={hasSavedWork(session) ? "asking" : "working"}>
        <p>
          This session has been closed.
          {landed !== null && ` Its commits are on ${base ?? "its base"}, in ${shortCommit(landed)}.`}
        </p>
        <SavedWork {...session} />
      </Notice>
      {(merge.busy || merge.job?.outcome?.result?.closed) && <MergeOutcome merge={merge} />}
      {!close.problem && landed === null && <JobStatus command={close} />}
      {(landed ?? session.reverted) !== null && <SessionTabs session={session} reviewing={reviewing} />}
      {showsDiff && <LandedDiff id={id} />}
      <div class="split" hidden={showsDiff}>
        <section class="card thread">
          <ol aria-label="Conversation">
            {withoutRepeats(events).map((event, index) => (
              <Entry key={index} event={event} />
            ))}
          </ol>
        </section>
        <aside class="stack">
          <section class="card activity" aria-label="Activity">
            <h2>Activity {usage && <small>{usage.totalTokens.toLocaleString()} tokens</small>}</h2>
            {historyError !== null && <p class="soft">{historyError}</p>}
            {entriesLeftOut > 0 && <p class="soft">{count(entriesLeftOut, "earlier step")} left out.</p>}
            <Steps entries={entries} />
          </section>
          <DetailsCard session={session} hasWorktree={false} />
        </aside>
      </div>
    </>
  )
}
