import { type Command, Option } from "commander"
import { Effect } from "effect"
import { needsAnswer } from "../../domain/approval.ts"
import type { SpexError } from "../../domain/errors/index.ts"
import { sessionsAwaitedBy } from "../../domain/record/phase.ts"
import { awaitedText } from "../../domain/record/view.ts"
import { pulse } from "../../programs/observe/pulse.ts"
import { conversation, ListOptions, listSessions, showSession } from "../../programs/observe/sessions.ts"
import { listRecords } from "../../programs/records/damage.ts"
import { requestsOf } from "../../programs/session/approvals.ts"
import { Reporter } from "../../services/index.ts"
import { pulseFacts } from "../activity-text.ts"
import { subcommand, withOptions } from "../arguments.ts"
import { feedbackSections } from "../pull-request-text.ts"
import { run, runAnywhere, shown } from "../run.ts"
import { howToAnswer, sessionDetails, sessionTable, timelineEntry } from "../session-text.ts"
import { oneLine, plain } from "../text.ts"
import { listOfClosed, logOfClosed, openOrClosed, showClosed } from "./history.ts"
import { pullRequestReport } from "./pull-request.ts"

/** The record is worth showing even when the agent's side can't be read. */
const ifReadable = <A, R>(what: string, read: Effect.Effect<A, SpexError, R>, otherwise: A) =>
  read.pipe(
    Effect.timeoutFail({ duration: "5 seconds", onTimeout: () => ({ summary: "The agent did not answer in time." }) }),
    Effect.catchAll(({ summary }) =>
      Effect.flatMap(Reporter, ({ notice }) => Effect.as(notice(`spex: Could not read ${what}. ${summary}`), otherwise))
    )
  )

const detailed = (id: string) =>
  Effect.gen(function* () {
    yield* (yield* Reporter).progress("Reading the session")
    const report = yield* pullRequestReport(id)
    const first = yield* showSession(id)
    const [seen, requests] = yield* Effect.all(
      [
        ifReadable("its usage and last activity", pulse(id), { usage: null, lastActivity: null }),
        first.server !== "down" ? ifReadable("its requests", requestsOf(id), []) : Effect.succeed([])
      ],
      { concurrency: 2 }
    )
    // Looking for requests may have recorded one that no hook had announced, so the session is read again.
    const session = requests.length > 0 && first.approval === null ? yield* showSession(id) : first
    const records = session.need === null ? [] : (yield* listRecords).sessions
    const waiting = records.filter((one) => sessionsAwaitedBy(one).includes(id))
    const others = requests.filter(({ text }) => text !== session.note)
    return shown({ ...session, ...seen, requests, pullRequest: report ?? session.pullRequest }, () =>
      [
        sessionDetails(session, pulseFacts(seen)),
        ...(waiting.length === 0 ? [] : [oneLine(awaitedText(waiting))]),
        ...(report === null ? [] : feedbackSections(report)),
        ...others.flatMap((one) => [plain(one.text), howToAnswer(id, one.id, needsAnswer(one))])
      ].join("\n\n")
    )
  })

export const addObservingCommands = (session: Command) => {
  withOptions(
    subcommand(
      session,
      "ls",
      "list the sessions, in the order of the queue",
      "spex session ls --status asking,error",
      "spex session ls --global"
    ),
    ListOptions
  )
    .alias("list")

    .addOption(new Option("--closed", "list the closed sessions instead").conflicts("global"))
    .option("--global", "list those of every repository that you have set up, from any folder")
    .action((options: ListOptions & { global?: true; closed?: true }) =>
      options.global
        ? runAnywhere(
            Effect.flatMap(
              Effect.promise(() => import("../global-list.ts")),
              ({ globalList }) => globalList(options)
            )
          )
        : run(
            Effect.gen(function* () {
              if (options.closed) return yield* listOfClosed(options)
              const { sessions, corrupt } = yield* listSessions(options)
              for (const { message } of corrupt) yield* (yield* Reporter).notice(`spex: ${message}`)
              return shown(
                sessions,
                options.status && sessions.length === 0 ? () => "No session has that status." : sessionTable
              )
            })
          )
    )

  subcommand(session, "show <session>", "show one session in full", "spex session show 3fa9c1").action(
    (selector: string) => run(openOrClosed(selector, detailed, showClosed))
  )

  subcommand(
    session,
    "log <session>",
    "print the note conversation, or what the agent did",
    "spex session log 3fa9c1",
    "spex session log 3fa9c1 --follow"
  )
    .option("-f, --follow", "stream the agent's messages, commands and edits as they happen")
    .option("--full", "the agent's whole history, with all output")
    .action((selector: string, { follow, full }: { follow?: true; full?: true }) =>
      run(
        openOrClosed(
          selector,
          (id) =>
            Effect.gen(function* () {
              if (follow || full) {
                const { followLog, fullLog } = yield* Effect.promise(() => import("../log.ts"))
                return yield* follow ? followLog(id, full === true) : fullLog(id)
              }
              const events = yield* conversation(id)
              return shown(events, () => events.map(timelineEntry).join("\n"))
            }),
          (closed) => logOfClosed(closed, follow ?? full ?? false)
        )
      )
    )

  subcommand(
    session,
    "watch",
    "a live table, or one JSON event a line when piped",
    "spex session watch",
    `spex session watch | jq -r 'select(.status == "asking") | .note'`
  ).action(() =>
    run(
      Effect.flatMap(
        Effect.promise(() => import("../watch.ts")),
        ({ watch }) => watch
      )
    )
  )
}
