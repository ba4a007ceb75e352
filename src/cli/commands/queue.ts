import type { Command } from "commander"
import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import { limits } from "../../domain/limits.ts"
import { count } from "../../domain/naming.ts"
import { named } from "../../domain/record/phase-text.ts"
import { listPaths } from "../../domain/work.ts"
import { readInput } from "../../layers/node/stdio.ts"
import { EditOptions, edit } from "../../programs/backlog/edit.ts"
import type { PlannedTask } from "../../programs/backlog/import.ts"
import { ImportRequest, importTasks } from "../../programs/backlog/import.ts"
import { ReportOptions, reportSince } from "../../programs/schedule/report.ts"
import { RetryOptions, retry, retryAll } from "../../programs/schedule/retry.ts"
import { WithdrawOptions, withdrawMessage } from "../../programs/session/deliver.ts"
import { Reporter } from "../../services/index.ts"
import { subcommand, textFrom, unshield, withOptions } from "../arguments.ts"
import { idOf } from "../named-sessions.ts"
import { reportText } from "../report-text.ts"
import type { Action } from "../run.ts"
import { run, shown } from "../run.ts"
import { sessionSummary, sessionTable } from "../session-text.ts"
import { forEachNamed } from "../several.ts"
import { indent, oneLine, paint, plain } from "../text.ts"
import type { WaitOptions } from "./session.ts"
import { canWait, promptFileFlag, summarised, waited } from "./session.ts"

const plannedText = (tasks: ReadonlyArray<PlannedTask>) =>
  tasks.length === 0
    ? "There is nothing new to queue."
    : [
        ...tasks.map(({ title, prompt, after, issue }, index) => {
          const facts = [
            ...after.map((other) => `after "${other}"`),
            ...(issue ? [`#${issue.number}${issue.isTrusted ? "" : ", by an outsider"}`] : [])
          ]
          const rest = prompt.startsWith(title) ? prompt.slice(title.length).trim() : prompt
          return `${index + 1}. ${paint("bold", oneLine(title))}  ${paint("dim", oneLine(facts.join(", ")))}${rest && `\n${indent(plain(rest), "   ")}`}`
        }),
        `\nWithout --dry-run, this queues ${count(tasks.length, "task")}.`
      ].join("\n")

const imported = (file: string | undefined, { wait, timeout, ...options }: ImportRequest & WaitOptions) =>
  Effect.gen(function* () {
    const list = file === undefined ? undefined : yield* readInput(unshield(file), "list", limits.fileBytes)
    const { tasks, sessions, skipped } = yield* importTasks({
      ...options,
      list,
      fileName: file === "-" ? "stdin" : file
    })
    const earlier = listPaths(skipped.map(({ id, title }) => named(id, title)))
    if (skipped.length > 0) yield* (yield* Reporter).notice(`Already imported, and left as they are: ${earlier}.`)
    if (sessions.length === 0) return shown(tasks, plannedText)
    return wait
      ? yield* waited(
          sessions.map(({ id }) => id),
          timeout
        )
      : shown(sessions, sessionTable)
  })

const retried = (
  selectors: ReadonlyArray<string>,
  { all, ...options }: RetryOptions & { readonly all?: true }
): Action => {
  if (selectors.length > 0 === (all ?? false)) return new BadUsage({ detail: "Name sessions, or give --all" })
  if (!all) return forEachNamed(selectors, (id) => retry(id, options), sessionSummary, "was not retried")
  if (options.launcher !== undefined) return new BadUsage({ detail: "Name the sessions to hand over" })
  return Effect.map(retryAll, (sessions) =>
    shown(sessions, () => sessions.map(sessionSummary).join("\n\n") || "No session has failed.")
  )
}

export const addQueueCommands = (session: Command) => {
  const importing = subcommand(
    session,
    "import [file]",
    "queue each open item of a Markdown list, or the forge's issues",
    "spex session import backlog.md --finish land",
    "spex session import --issues agent --dry-run"
  )
  canWait(withOptions(importing, ImportRequest), "none of them is still working").action(
    (file: string | undefined, options: ImportRequest & WaitOptions) => run(imported(file, options))
  )

  const editing = subcommand(
    session,
    "edit <session> [prompt]",
    "change a task that has not started, or move it in the queue",
    "spex session edit 3fa9c1 --first",
    'spex session edit 3fa9c1 "Retry failed uploads, three times" --after none'
  ).option(...promptFileFlag)
  withOptions(editing, EditOptions).action(
    (selector: string, inline: string | undefined, { promptFile, ...changes }: EditOptions & { promptFile?: string }) =>
      run(
        Effect.gen(function* () {
          const prompt =
            (inline ?? promptFile) === undefined
              ? changes.prompt
              : yield* textFrom("prompt", "--prompt-file", inline, promptFile)
          return summarised(yield* edit(yield* idOf(selector), { ...changes, prompt }))
        })
      )
  )

  const withdrawing = subcommand(
    session,
    "withdraw <session>",
    "take back a message that send --queue has kept",
    "spex session withdraw 3fa9c1"
  )
  withOptions(withdrawing, WithdrawOptions).action((selector: string, options: typeof WithdrawOptions.Type) =>
    run(Effect.flatMap(idOf(selector), (id) => Effect.map(withdrawMessage(id, options), summarised)))
  )

  const retrying = subcommand(
    session,
    "retry [session...]",
    "continue a failed session, try again to land its work, or hand it to another agent",
    "spex session retry 3fa9c1 b07e52",
    "spex session retry 3fa9c1 --launcher careful",
    "spex session retry --all"
  ).option("--all", "continue every failed session, and lift a pause of the queue")
  withOptions(retrying, RetryOptions).action((selectors: ReadonlyArray<string>, options: RetryOptions) =>
    run(retried(selectors, options))
  )

  const reporting = subcommand(
    session,
    "report",
    "sum up what needs you and what landed",
    "spex session report --since 18:00"
  )
  withOptions(reporting, ReportOptions).action((options: typeof ReportOptions.Type) =>
    run(Effect.map(reportSince(options), (found) => shown(found, reportText)))
  )
}
