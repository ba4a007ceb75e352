import { useEffect, useState } from "preact/hooks"
import { clip, duration } from "../../../domain/naming.ts"
import { askCauseOf } from "../../../domain/record/phase-text.ts"
import type { Board, Report, ReportEntry } from "../../protocol.ts"
import { Title } from "../parts/shell.tsx"
import { Await, Notice } from "../parts/states.tsx"
import { shortCommit } from "../parts/text.tsx"
import { useRoute, withQuery } from "../state/api.ts"
import { groupOf } from "../state/groups.ts"
import { InRepository, inRepository, repositoryName } from "../state/repository.ts"
import { sessionPath } from "../state/router.ts"
import { lastLooked } from "../state/storage.ts"
import { waitingWords } from "../state/waiting.ts"
import { Note } from "./session/conversation.tsx"

const Entry = ({ entry, repository }: { entry: ReportEntry; repository: string }) => {
  const { title, landed, base, check, reason, usage, seconds } = entry
  return (
    <li class="row">
      <div class="what">
        <div class="line">
          <a href={inRepository(repository, sessionPath(entry))} data-stop>
            {title}
          </a>
          {landed !== null && (
            <span class="badge landed">
              on {base} as {shortCommit(landed)}
            </span>
          )}
          {check && (
            <span class={`badge ${check.passed ? "review" : "error"}`}>
              check {check.passed ? "passed" : "failed"} at {shortCommit(check.head)}
            </span>
          )}
        </div>
        <div class="soft">
          {waitingWords(entry)}
          {reason !== null && <Note status={entry.status} cause={askCauseOf(entry.phase)} note={clip(reason, 600)} />}
        </div>
      </div>
      <small class="cost">
        {duration(seconds)}
        {usage && ` · ${usage.totalTokens.toLocaleString()} tokens`}
      </small>
    </li>
  )
}

const sections = [
  ["needsYou", "Needs you", "asking"],
  ["landed", "Landed", "landed"],
  ["working", "Still working", "working"],
  ["closed", "Closed without landing", "stopped"]
] as const

const OfRepository = ({ board, repository, since }: { board: Board; repository: string; since: string }) => {
  const version = board.sessions.flatMap((one) => (one.repository === repository ? [one.id + groupOf(one)] : [])).join()
  const name = repositoryName(board, repository)
  return (
    <Await route={useRoute<Report>(inRepository(repository, "/report", { since }), version)}>
      {(report) => (
        <>
          {name !== null && <h2>{name}</h2>}
          {report.paused !== null && <Notice tone="error">The queue is paused: {report.paused}</Notice>}
          {report.failingBases.map(({ base, commit, command, output }) => (
            <Notice key={base} tone="error">
              "{command}" fails on {base} itself, at {shortCommit(commit)}, so work waits for it. <pre>{output}</pre>
            </Notice>
          ))}
          {sections.every(([part]) => report[part].length === 0) && <p class="soft">Nothing has happened.</p>}
          {sections.map(
            ([part, heading, tone]) =>
              report[part].length > 0 && (
                <section key={part} class={`card group ${tone}`} aria-label={heading}>
                  <h2>
                    {heading} <span class="soft">{report[part].length}</span>
                  </h2>
                  <ul>
                    {report[part].map((entry) => (
                      <Entry key={entry.id} entry={entry} repository={repository} />
                    ))}
                  </ul>
                </section>
              )
          )}
        </>
      )}
    </Await>
  )
}

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString()

export const ReportPage = ({ board }: { board: Board }) => {
  const [since, setSince] = useState(
    () => new URLSearchParams(location.search).get("since") ?? (lastLooked.get() || daysAgo(1))
  )
  useEffect(() => {
    // In the address, so that a reload or Back shows the same report and not an empty one.
    history.replaceState(history.state, "", withQuery("/report", { since }))
    lastLooked.set(new Date().toISOString())
  }, [since])
  return (
    <>
      <Title text="Report" />
      <div class="heading">
        <div>
          <h1>Report</h1>
          <p class="soft">
            Since {Number.isNaN(Date.parse(since)) ? since : new Date(since).toLocaleString()}. It starts from when you
            last looked.
          </p>
        </div>
        <div class="buttons">
          <button type="button" onClick={() => setSince(daysAgo(1))}>
            Last day
          </button>
          <button type="button" onClick={() => setSince(daysAgo(7))}>
            Last week
          </button>
        </div>
      </div>
      {board.repositories.map(({ key }) => (
        <InRepository.Provider key={key} value={key}>
          <OfRepository board={board} repository={key} since={since} />
        </InRepository.Provider>
      ))}
    </>
  )
}
