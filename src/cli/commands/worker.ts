import { Argument, type Command, Option } from "commander"
import { Effect } from "effect"
import type { Declaration } from "../../domain/declaration.ts"
import { Verdict } from "../../domain/record/landing-state.ts"
import { declare, giveVerdict } from "../../programs/session/declare.ts"
import { subcommand, textFrom, unshield } from "../arguments.ts"
import { run, shown } from "../run.ts"

interface Options {
  note?: string
  noteFile?: string
  propose?: "merge" | "close"
  agent?: string
}

const withNote = (command: Command, note: string) =>
  command
    .option("--note <text>", note, unshield)
    .option("--note-file <file>", "read the note from a file, or - for standard input")

const noteIn = ({ note, noteFile }: Options) =>
  Effect.map(textFrom("note", "--note-file", note, noteFile, "--note"), (text) => (noteFile ? text.trimEnd() : text))

const noted = (left: object) =>
  shown(left, () => "Noted. End your turn now; spex checks and publishes this when you stop.")

const declaring = (command: Command, kind: Declaration["kind"], note: string) =>
  withNote(command, note)
    .option("--agent <harness>", "which agent this is, when one runs inside another")
    .action(({ propose: proposal, agent, ...options }: Options) =>
      run(
        noteIn(options).pipe(
          Effect.flatMap((text) => declare({ kind, proposal: proposal ?? null, note: text }, agent ?? null)),
          Effect.map(noted)
        )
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

  const verdict = subcommand(
    session,
    "verdict",
    "for a reviewer: approve the change, or send it back",
    "spex session verdict revise --note 'The retry never stops on a 404'"
  ).addArgument(new Argument("<decision>").choices(Verdict.fields.decision.literals))
  withNote(verdict, "why").action((decision: Verdict["decision"], options: Options) =>
    run(
      Effect.map(
        Effect.flatMap(noteIn(options), (note) => giveVerdict({ decision, note })),
        noted
      )
    )
  )
}
