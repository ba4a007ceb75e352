import type { Command } from "commander"
import { Effect } from "effect"
import { lendTerminal } from "../../layers/node/terminal.ts"
import { type ExecOptions, execInSession, untilClosed, worktreeOf } from "../../programs/session/exec.ts"
import { Reporter } from "../../services/index.ts"
import { subcommand, unshield } from "../arguments.ts"
import { idOf } from "../named-sessions.ts"
import { run, shown } from "../run.ts"

/** How a shell reports a command that SIGTERM ended. */
const terminated = 143

const exec = (selector: string, argv: ReadonlyArray<string>, options: ExecOptions) =>
  Effect.gen(function* () {
    const [id, { notice }] = yield* Effect.all([idOf(selector), Reporter])
    const closed = untilClosed(id).pipe(
      Effect.zipRight(notice("The session was closed, so the command is ended.")),
      Effect.as(terminated)
    )
    process.exitCode = yield* Effect.raceFirst(execInSession(id, argv, options, lendTerminal), closed)
    return null
  })

export const addWorktreeCommands = (session: Command) => {
  subcommand(session, "path <session>", "print the path of its worktree", 'cd "$(spex session path 3fa9c1)"').action(
    (selector: string) =>
      run(
        idOf(selector).pipe(
          Effect.flatMap(worktreeOf),
          Effect.map(({ worktree, cwd }) => shown({ worktree, cwd }, () => worktree))
        )
      )
  )

  subcommand(
    session,
    "exec <session> <command...>",
    "run a command in its worktree, in its sandbox",
    "spex session exec 3fa9c1 -- npm test",
    `spex session exec 3fa9c1 -- sh -c 'npm run dev -- --port "$SPEX_PORT"'`
  )
    .option("--network", "let it use your whole network, and not only the session's hosts and ports")
    .action((selector: string, argv: ReadonlyArray<string>, options: ExecOptions) =>
      run(exec(selector, argv.map(unshield), options))
    )
}
