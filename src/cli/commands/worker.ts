import { type Command, Option } from "commander"
import { Effect } from "effect"
import type { Declaration } from "../../domain/declaration.ts"
import { declare } from "../../programs/session/declare.ts"
import { subcommand, textFrom, unshield } from "../arguments.ts"
import { run, shown } from "../run.ts"

interface Options {
  note?: string
  noteFile?: string
  propose?: "merge" | "close"
  agent?: string
}

const declaring = (command: Command, kind: Declaration["kind"], note: string) =>
  command
    .option("--note <text>", note, unshield)
    .option("--note-file <file>", "read the note from a file, or - for standard input")
    .option("--agent <harness>", "which agent this is, when one runs inside another")
    .action((options: Options) =>
      run(
        Effect.gen(function* () {
          const text = yield* textFrom("note", "--note-file", options.note, options.noteFile, "--note")
          const what = { kind, proposal: options.propose ?? null, note: options.noteFile ? text.trimEnd() : text }
          const left = yield* declare(what, options.agent ?? null)
          return shown(left, () => "Noted. End your turn now; spex checks and publishes this when you stop.")
        })
      )
    )

export const addWorkerCommands = (session: Command) => {
  const done = subcommand(
    session,
    "done",
    "for the agent: say that this turn's work is finished",
    "spex session done --propose merge --note 'Added retries; the tests pass'"
  ).addOption(new Option("--propose <what>", "what should happen to the work").choices(["merge", "close"]))
  declaring(done, "done", "what was done")
  const ask = subcommand(
    session,
    "ask",
    "for the agent: ask the developer something",
    "spex session ask --note 'Which API?'"
  )
  declaring(ask, "ask", "the question")
}
