import { Argument, type Command } from "commander"
import { Effect } from "effect"
import { subcommand } from "../arguments.ts"
import { complete, scripts } from "../completion.ts"
import { runAnywhere, shown } from "../run.ts"

export const addCompletionCommands = (spex: Command, internal: Command) => {
  subcommand(
    spex,
    "completion",
    "print a shell's completion script",
    "source <(spex completion bash)",
    'spex completion zsh > "$fpath[1]/_spex"',
    "spex completion fish > ~/.config/fish/completions/spex.fish"
  )
    .alias("completions")
    .addArgument(new Argument("<shell>").choices(Object.keys(scripts)))
    .action((shell: keyof typeof scripts) =>
      runAnywhere(Effect.succeed(shown({ script: scripts[shell] }, ({ script }) => script)))
    )

  internal
    .command("complete [words...]")
    .action((words: ReadonlyArray<string>) =>
      runAnywhere(Effect.map(complete(spex, words), (lines) => shown(lines, () => lines.join("\n"))))
    )
}
