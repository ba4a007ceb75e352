import type { Command } from "commander"
import { Effect } from "effect"
import { conversation, listSessions, showSession } from "../../programs/sessions.ts"
import { Reporter } from "../../services/index.ts"
import { idOf, subcommand } from "../arguments.ts"
import { run, shown } from "../run.ts"
import { sessionDetails, sessionTable, timelineEntry } from "../session-text.ts"

export const addObservingCommands = (session: Command) => {
  subcommand(session, "ls", "list the sessions", "spex session ls --json")
    .alias("list")
    .option("--all", "include self-started sessions that ended a while ago")
    .action((options: { all?: true }) =>
      run(
        Effect.gen(function* () {
          const { sessions, corrupt } = yield* listSessions(options)
          for (const { message } of corrupt) yield* (yield* Reporter).notice(`spex: ${message}`)
          return shown(sessions, sessionTable)
        })
      )
    )

  subcommand(session, "show <session>", "show one session in full", "spex session show 3fa9c1").action(
    (selector: string) =>
      run(
        idOf(selector).pipe(
          Effect.flatMap(showSession),
          Effect.map((one) => shown(one, sessionDetails))
        )
      )
  )

  subcommand(session, "log <session>", "print the note conversation", "spex session log 3fa9c1").action(
    (selector: string) =>
      run(
        idOf(selector).pipe(
          Effect.flatMap(conversation),
          Effect.map((events) => shown(events, () => events.map(timelineEntry).join("\n")))
        )
      )
  )
}
