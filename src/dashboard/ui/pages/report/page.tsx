import { useEffect, useState } from "preact/hooks"
import { count } from "../../../../domain/naming.ts"
import type { Need } from "../../../../domain/record/need.ts"
import { needHeadings } from "../../../../domain/record/phase-text.ts"
import type { Board, Report, ReportEntry } from "../../../protocol.ts"
import { JobStatus } from "../../parts/job.tsx"
import { Confirm } from "../../parts/session-dialogs.tsx"
import { Title } from "../../parts/shell.tsx"
import { Await, Notice } from "../../parts/states.tsx"
import { shortCommit, uncoloured } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { useKeptFocus } from "../../state/focus.ts"
import { InRepository, repositoryName, useRepository } from "../../state/repository.ts"
import { path, replaceAddress } from "../../state/router.ts"
import { reportSince } from "../../state/storage.ts"
import { Entry } from "./entry.tsx"
import { Night } from "./night.tsx"

const tones: Readonly<Record<Need["kind"], string>> = {
  question: "asking",
  approval: "asking",
  held: "review",
  failure: "error",
  ready: "review",
  behind: "stopped"
}

const sectionsOf = (
  report: Report
): ReadonlyArray<readonly [heading: string, tone: string, ReadonlyArray<ReportEntry>]> => [
  ...(Object.keys(needHeadings) as ReadonlyArray<Need["kind"]>).map(
    (kind) => [needHeadings[kind], tones[kind], report.needsYou.filter(({ need }) => need?.kind === kind)] as const
  ),
  ["Landed", "landed", report.landed],
  ["Still working", "working", report.working],
  ["Closed without landing", "stopped", report.closed]
]

/** A task that is only queued behind one that needs the user is counted apart, so that the count is the board's. */
const summaryOf = ({ landed, needsYou, working }: Report) => {
  const behind = needsYou.filter(({ need }) => need?.kind === "behind").length
  const say = (number: number, one: string, many: string) =>
    number === 0 ? [] : [`${number} ${number === 1 ? one : many}`]
  const parts = [
    say(needsYou.length - behind, "needs you", "need you")[0] ?? "None needs you",
    ...say(behind, "can't start until you act", "can't start until you act"),
    ...say(working.length, "is still under way", "are still under way")
  ]
  return `${count(landed.length, "task")} landed. ${new Intl.ListFormat("en").format(parts)}.`
}

const CloseLanded = ({ sessions }: { sessions: number }) => {
  const [[isAsking, setAsking], { key, here }] = [useState(false), useRepository()]
  const close = useCommand(["closeLanded"], { repository: key }, () => setAsking(false))
  return (
    <>
      {sessions > 0 && (
        <button type="button" onClick={() => setAsking(true)}>
          Close all that landed
        </button>
      )}
      {isAsking ? (
        <Confirm
          title="Close all that landed?"
          command={close}
          action={`Close ${count(sessions, "session")}`}
          onConfirm={() => close.run(here("/closeLanded"))}
          onClose={() => setAsking(false)}
        >
          <p>This removes their worktrees and branches. You can still read and revert what they landed.</p>
        </Confirm>
      ) : (
        <JobStatus command={close} />
      )}
    </>
  )
}

const Drawn = ({ board, report }: { board: Board; report: Report }) => {
  const { key } = useRepository()
  const [name, own] = [repositoryName(board, key), board.sessions.filter(({ repository }) => repository === key)]
  const byId = new Map(own.map((session) => [session.id, session]))
  useKeptFocus()
  return (
    <>
      <div class="heading">
        <div>
          {name !== null && <h2>{name}</h2>}
          <p role="status">{summaryOf(report)}</p>
        </div>
        <CloseLanded sessions={own.filter(({ phase }) => phase.name === "landed").length} />
      </div>
      {report.paused !== null && <Notice tone="error">The queue is paused: {report.paused}</Notice>}
      {report.failingBases.map(({ base, commit, command, output }) => (
        <Notice key={base} tone="error">
          "{command}" fails on {base} itself, at {shortCommit(commit)}, so work waits for it.{" "}
          <pre>{uncoloured(output)}</pre>
        </Notice>
      ))}
      <Night report={report} />
      {sectionsOf(report).map(
        ([heading, tone, entries]) =>
          entries.length > 0 && (
            <section key={heading} class={`card group ${tone}`} aria-label={heading}>
              <h2>
                {heading} <span class="soft">{entries.length}</span>
              </h2>
              <ul>
                {entries.map((entry) => (
                  <Entry
                    key={entry.id}
                    entry={entry}
                    session={byId.get(entry.id)}
                    asLanded={entries === report.landed}
                  />
                ))}
              </ul>
            </section>
          )
      )}
    </>
  )
}

const OfRepository = ({ board, since }: { board: Board; since: string }) => {
  const { key, here } = useRepository()
  const sessions = board.sessions.flatMap((one) =>
    one.repository === key ? [[one.id, one.title, one.updatedAt, one.phase, one.reverted]] : []
  )
  // A closed session's revert changes nothing on the board but its job.
  const ended = board.jobs.filter(({ outcome }) => outcome !== null).length
  const route = useRoute<Report>(here("/report", { since }), JSON.stringify([sessions, ended]))
  return <Await route={route}>{(report) => <Drawn board={board} report={report} />}</Await>
}

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString()

export const ReportPage = ({ board }: { board: Board }) => {
  const [stored, usual] = [reportSince.use(), useState(() => daysAgo(1))[0]]
  const since = new URL(path.use(), location.origin).searchParams.get("since") ?? (stored || usual)
  useEffect(() => {
    if (stored === "") reportSince.set(usual)
  }, [])
  const startAt = (time: string) => {
    reportSince.set(time)
    replaceAddress("/report")
  }
  const periods = { "Last day": 1, "Last week": 7, "I have read this": 0 }
  return (
    <>
      <Title text="Report" />
      <div class="heading">
        <div>
          <h1>Report</h1>
          <p class="soft">
            Since {Number.isNaN(Date.parse(since)) ? since : new Date(since).toLocaleString()}. The period stays until
            you say that you have read it.
          </p>
        </div>
        <div class="buttons">
          {Object.entries(periods).map(([words, days]) => (
            <button
              key={words}
              type="button"
              class={days === 0 ? "primary" : ""}
              onClick={() => startAt(daysAgo(days))}
            >
              {words}
            </button>
          ))}
        </div>
      </div>
      {board.repositories.map(({ key }) => (
        <InRepository.Provider key={key} value={key}>
          <OfRepository board={board} since={since} />
        </InRepository.Provider>
      ))}
    </>
  )
}
