import { Inbox, SearchX } from "lucide-preact"
import { count } from "../../../../domain/naming.ts"
import { phaseWords } from "../../../../domain/record/phase-text.ts"
import type { Board, BoardSession } from "../../../protocol.ts"
import { Dismiss } from "../../parts/job.tsx"
import { reordering } from "../../parts/reorder.tsx"
import { SearchBox } from "../../parts/search-box.tsx"
import { Title } from "../../parts/shell.tsx"
import { GroupIcon, livenessOf, signsOf } from "../../parts/signs.tsx"
import { Empty, Failure } from "../../parts/states.tsx"
import { dismissJob, useCommand } from "../../state/command.ts"
import { useKeptFocus } from "../../state/focus.ts"
import { type Group, groupNames, groupOf, groups, needsYou } from "../../state/groups.ts"
import { repositoryName } from "../../state/repository.ts"
import { useDraft } from "../../state/storage.ts"
import { waitingWords } from "../../state/waiting.ts"
import { BoardNotices } from "./notices.tsx"
import { Row } from "./row.tsx"

/** Every word that a row shows finds it, and so does its group's name. */
const matches = (board: Board, session: BoardSession, filter: string) => {
  const { title, id, note, node, branch, harness, launcher, status, repository } = session
  const standing = [
    status,
    phaseWords[session.phase.name],
    waitingWords(session),
    groups[groupOf(session)],
    livenessOf(session),
    ...signsOf(session).map(({ text }) => text)
  ]
  const text = [
    title,
    id,
    note,
    node && `#${node} [[${node}]]`,
    branch,
    harness,
    launcher,
    repositoryName(board, repository),
    ...standing
  ]
    .join("\n")
    .toLowerCase()
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word))
}

export const BoardPage = ({ board }: { board: Board }) => {
  const { sessions } = board
  const jobs = new Map(board.jobs.map((job) => [job.session, job]))
  const [filter, setFilter] = useDraft("filter")
  const [only, setOnly] = useDraft("group")
  const found = Map.groupBy(
    sessions.filter((session) => filter === "" || matches(board, session, filter)),
    groupOf
  )
  // The queue is in the order in which it will run, and the other groups have the newest first.
  for (const [group, all] of found) if (group !== "queued") all.sort((a, b) => (a.createdAt < b.createdAt ? 1 : -1))
  const inGroup = (group: Group) => found.get(group) ?? []
  const moving = useCommand(["edit"], { own: true })
  const move = (id: string, before: string | null) =>
    moving.run(`/sessions/${id}/edit`, before === null ? { last: true } : { before })
  const refusedMove = board.jobs.findLast(({ command }) => command === "edit")
  useKeptFocus()
  const shown = groupNames.filter((group) => (only || group) === group && inGroup(group).length > 0)
  const waiting = sessions.filter(needsYou).length
  const showAll = () => {
    setFilter("")
    setOnly("")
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
          <SearchBox label="Filter sessions" value={filter} onInput={setFilter} />
        </div>
      )}
      <BoardNotices board={board} />
      {refusedMove?.outcome?.error && !refusedMove.dismissed && (
        <Failure problem={refusedMove.outcome.error} action={<Dismiss onClick={() => dismissJob(refusedMove)} />} />
      )}
      {sessions.length === 0 ? (
        <Empty icon={Inbox} title="No sessions yet">
          <p>Hand a task to an agent. It gets a worktree and a branch of its own, and shows up here.</p>
          <a class="button primary" href="/new">
            Start a session
          </a>
          <a href="/import">Import a backlog</a>
        </Empty>
      ) : (
        <div class="tallies">
          {groupNames.map((group) => (
            <button
              key={group}
              type="button"
              class={group}
              aria-pressed={only === group}
              onClick={() => setOnly(only === group ? "" : group)}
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
          <ul {...(group === "queued" && reordering(move))}>
            {inGroup(group).map((session) => (
              <Row
                key={session.id}
                session={session}
                place={repositoryName(board, session.repository)}
                waiting={waitingWords(session)}
                job={jobs.get(session.id)}
              />
            ))}
          </ul>
        </section>
      ))}
    </>
  )
}
