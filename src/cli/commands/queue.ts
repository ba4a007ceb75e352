import { type Command, InvalidArgumentError } from "commander"
import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import { parseTime } from "../../formats/point-in-time.ts"
import { subcommand } from "../arguments.ts"
import { idOf } from "../named-sessions.ts"
import { reportText } from "../queue-text.ts"
import { run, shown } from "../run.ts"
import { sessionSummary } from "../session-text.ts"

const pastTime = (text: string) => {
  const time = parseTime(text, new Date())
  if (time === null) throw new InvalidArgumentError("Give a time such as 8h, 18:00, yesterday or 2030-01-31T18:00.")
  return time
}

const retried = (selector: string | undefined) =>
  Effect.gen(function* () {
    const { retry, retryAll } = yield* Effect.promise(() => import("../../programs/schedule/retry.ts"))
    if (selector !== undefined) return shown(yield* Effect.flatMap(idOf(selector), retry), sessionSummary)
    return shown(yield* retryAll, (sessions) => sessions.map(sessionSummary).join("\n\n") || "No session has failed.")
  })

export const addQueueCommands = (session: Command) => {
  subcommand(
    session,
    "retry [session]",
    "continue a failed session, or try again to land its work",
    "spex session retry 3fa9c1",
    "spex session retry --all"
  )
    .option("--all", "continue every failed session, and lift a pause of the queue")
    .action((selector: string | undefined, { all }: { all?: true }) =>
      run(
        (selector === undefined) === (all === undefined)
          ? new BadUsage({ detail: "Name one session, or give --all" })
          : retried(selector)
      )
    )

  subcommand(session, "report", "sum up what landed and what needs you", "spex session report --since 18:00")
    .option("--since <time>", "such as 8h, 18:00 or a date; a day ago by default", pastTime)
    .action((options: { since?: Date }) =>
      run(
        Effect.gen(function* () {
          const { report } = yield* Effect.promise(() => import("../../programs/schedule/report.ts"))
          return shown(yield* report(options), reportText)
        })
      )
    )
}
