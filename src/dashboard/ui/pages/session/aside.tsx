import { CornerDownRight, FilePen, MessageSquare, Terminal, Wrench } from "lucide-preact"
import { isUnstartedView } from "../../../../domain/record/controls.ts"
import type { Activity, Children, Feed, SessionView } from "../../../protocol.ts"
import { useTail } from "../../parts/job.tsx"
import { Await, Failure } from "../../parts/states.tsx"
import { exactly, uncoloured } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { PullRequestCard } from "../review/pull-request.tsx"

const icons = { prompt: CornerDownRight, message: MessageSquare, command: Terminal, edit: FilePen, tool: Wrench }

const Step = ({ entry: { kind, text, detail, state } }: { entry: Activity }) => {
  const Icon = icons[kind]
  return (
    <li class={kind}>
      <details>
        <summary title={kind}>
          <Icon />
          <span>{exactly(text)}</span>
          {state && <small class={`badge ${state === "running" ? "working" : "error"}`}>{state}</small>}
        </summary>
        {detail && <pre>{uncoloured(detail)}</pre>}
      </details>
    </li>
  )
}

export const Steps = ({ entries }: { entries: ReadonlyArray<Activity> }) => (
  <ol class="steps" {...useTail<HTMLOListElement>()}>
    {entries.map((entry) => (
      <Step key={entry.id} entry={entry} />
    ))}
  </ol>
)

const ActivityCard = ({ session }: { session: SessionView }) => {
  const feed = useRoute<Feed>(`/sessions/${session.id}/activity`, session.updatedAt, 700)
  const usage = feed.value?.usage
  // An agent that has died says nothing more of the command that it was running.
  const asItStands = (entry: Activity): Activity =>
    entry.state === "running" && session.status !== "active" && session.approval === null
      ? { ...entry, state: "interrupted", detail: null }
      : entry
  return (
    <section class="card activity" aria-label="Activity">
      <h2>Activity {usage && <small>{usage.totalTokens.toLocaleString()} tokens</small>}</h2>
      <Await route={feed}>
        {({ entries, failure }) => (
          <>
            {entries.length > 0 ? (
              <Steps entries={entries.map(asItStands)} />
            ) : (
              !failure && <p class="soft">Nothing yet.</p>
            )}
            <Failure problem={failure} />
          </>
        )}
      </Await>
    </section>
  )
}

const tones = { running: "working", success: "review", failed: "error", cancelled: "stopped" }

const SubagentsCard = ({ session }: { session: SessionView }) => {
  // A sub-agent ends a moment after the interrupt that ends its parent's turn, and that changes no record.
  const pace = (seen: Children | null) =>
    seen?.rows?.some(({ status }) => status === "running") ? 1000 : session.status === "active" ? 3000 : 5000
  const children = useRoute<Children>(`/sessions/${session.id}/children`, session.updatedAt, pace)
  const tier = children.value?.tier
  return (
    <section class="card" aria-label="Sub-agents">
      <h2>Sub-agents {tier && <span class={`badge ${tier === "rich" ? "stopped" : "asking"}`}>{tier} tier</span>}</h2>
      <Await route={children}>
        {({ rows, reason }) => (
          <>
            {reason !== null && (
              <p class="soft">
                {rows === null ? "They can't be seen." : "There may be more."} {reason}
              </p>
            )}
            {reason === null && rows.length === 0 && <p class="soft">None.</p>}
            <ul class="subagents">
              {rows?.map((row, index) => (
                <li key={row.childSessionId ?? index}>
                  <strong>{row.subagentType}</strong>
                  <span class={`badge ${tones[row.status]}`}>{row.status}</span>
                  <p class="soft">{row.summaryText}</p>
                </li>
              ))}
            </ul>
          </>
        )}
      </Await>
    </section>
  )
}

export const DetailsCard = ({
  session: { launcher, harness, model, effort, base, worktree, landed },
  hasWorktree
}: {
  session: SessionView
  hasWorktree: boolean
}) => (
  <section class="card" aria-label="Details">
    <h2>Details</h2>
    <dl class="facts">
      {Object.entries({
        Launcher: launcher === harness ? harness : `${launcher} (${harness})`,
        Model: model,
        Effort: effort,
        Base: base,
        Landed: landed,
        Worktree: hasWorktree ? worktree : null
      }).map(
        ([name, value]) =>
          value !== null && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          )
      )}
    </dl>
  </section>
)

export const Aside = ({ session }: { session: SessionView }) => (
  <aside class="stack">
    <ActivityCard session={session} />
    <PullRequestCard session={session} />
    <SubagentsCard session={session} />
    <DetailsCard session={session} hasWorktree={!isUnstartedView(session)} />
  </aside>
)
