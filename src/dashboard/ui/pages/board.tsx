import { Inbox, Search, SearchX } from "lucide-preact"
import { useState } from "preact/hooks"
import { clip, count, shortId } from "../../../domain/naming.ts"
import type { Board, SessionView } from "../../protocol.ts"
import { Title } from "../parts/shell.tsx"
import { GroupIcon, Liveness, NodeName, Signs } from "../parts/signs.tsx"
import { Empty, Failure, Notice, Spinner } from "../parts/states.tsx"
import { Age } from "../parts/text.tsx"
import { useCommand } from "../state/command.ts"
import { type Group, groupNames, groupOf, groups, needsYou } from "../state/groups.ts"
import { reviewPath, sessionPath } from "../state/router.ts"
import { useDraft } from "../state/storage.ts"

const latest = ({ stuck, note, status }: SessionView) => {
  if (stuck && status === "active") return `${count(stuck.failures, "tool call")} failed in a row: ${stuck.lastError}`
  // A row has one line, where Markdown's marks would only be noise.
  return (
    note &&
    clip(note.trim(), 300)
      .replace(/\*\*|`|^(#+|[-*]) /gm, "")
      .replace(/\s*\n\s*/g, " · ")
  )
}

const Row = ({ session }: { session: SessionView }) => {
  const note = latest(session)
  return (
    <li class="row">
      <div class="what">
        <div class="line">
          <a href={sessionPath(session)} data-stop>
            {session.title}
          </a>
          <Signs session={session} />
        </div>
        <p class={note === null ? "faint" : ""}>{note === null ? "No note yet" : clip(note, 300)}</p>
      </div>
      <div class="meta">
        <span>{session.node !== null && <NodeName id={session.node} />}</span>
        <span title={`Launcher ${session.launcher}`}>{session.harness}</span>
        <Liveness session={session} />
        <code>{shortId(session.id)}</code>
        <Age at={session.createdAt} label="Started" />
      </div>
      <div class="next">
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

const ServerDown = ({ sessions }: { sessions: ReadonlyArray<SessionView> }) => {
  const resume = useCommand("resume-all")
  const down = sessions.filter(({ server }) => server === "down").length
  const action = (
    <button type="button" class="small" disabled={resume.busy} onClick={() => resume.run("/resume")}>
      {resume.busy && <Spinner />} Resume all
    </button>
  )
  return (
    <>
      {down > 0 && (
        <Notice tone="asking" action={action}>
          <strong>The shared server is down.</strong> {count(down, "session")} can't take a message until it is back.
        </Notice>
      )}
      <Failure problem={resume.problem} />
    </>
  )
}

const matches = ({ title, id, note, node, branch, harness, launcher }: SessionView, filter: string) => {
  const text = [title, id, note, node, branch, harness, launcher].join("\n").toLowerCase()
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word))
}

export const BoardPage = ({ board: { sessions, corrupt } }: { board: Board }) => {
  const [filter, setFilter] = useDraft("filter")
  const [only, setOnly] = useState<Group | null>(null)
  const found = sessions.filter((session) => matches(session, filter)).reverse()
  const inGroup = (group: Group) => found.filter((session) => groupOf(session) === group)
  const shown = groupNames.filter((group) => (only ?? group) === group && inGroup(group).length > 0)
  const waiting = sessions.filter(needsYou).length
  const showAll = () => {
    setFilter("")
    setOnly(null)
  }

  return (
    <>
      <Title text="Board" />
      {sessions.length > 0 && (
        <div class="heading">
          <div>
            <h1>Board</h1>
            <p class="soft">
              {count(sessions.length, "session")} ·{" "}
              {waiting === 0 ? "none needs you" : `${waiting} need${waiting === 1 ? "s" : ""} you`}
            </p>
          </div>
          <label class="search">
            <Search />
            <input
              type="search"
              aria-label="Filter sessions"
              aria-keyshortcuts="/"
              placeholder="Filter sessions"
              value={filter}
              onInput={(event) => setFilter(event.currentTarget.value)}
            />
          </label>
        </div>
      )}
      <ServerDown sessions={sessions} />
      {corrupt.map((problem) => (
        <Failure key={problem.message} problem={problem} />
      ))}
      {sessions.length === 0 ? (
        <Empty icon={Inbox} title="No sessions yet">
          <p>Hand a task to an agent. It gets a worktree and a branch of its own, and shows up here.</p>
          <a class="button primary" href="/new">
            Start a session
          </a>
        </Empty>
      ) : (
        <div class="tallies">
          {groupNames.map((group) => (
            <button
              key={group}
              type="button"
              class={group}
              aria-pressed={only === group}
              onClick={() => setOnly(only === group ? null : group)}
            >
              <GroupIcon group={group} />
              <span>{groups[group]}</span>
              <strong class={inGroup(group).length === 0 ? "faint" : ""}>{inGroup(group).length}</strong>
            </button>
          ))}
        </div>
      )}
      {sessions.length > 0 && shown.length === 0 && (
        <Empty icon={SearchX} title="No session matches">
          <button type="button" onClick={showAll}>
            Show all
          </button>
        </Empty>
      )}
      {shown.map((group) => (
        <section key={group} class={`card group ${group}`} aria-label={groups[group]}>
          <h2>
            <GroupIcon group={group} /> {groups[group]} <span class="soft">{inGroup(group).length}</span>
          </h2>
          <ul>
            {inGroup(group).map((session) => (
              <Row key={session.id} session={session} />
            ))}
          </ul>
        </section>
      ))}
    </>
  )
}
