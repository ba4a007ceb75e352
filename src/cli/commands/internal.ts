import type { Command } from "commander"
import { Effect } from "effect"
import { taxonomy } from "../../domain/errors/index.ts"
import { errorLine } from "../../domain/errors/transfer.ts"
import { registry } from "../../harnesses/registry.ts"
import { write } from "../../layers/node/stdio.ts"
import { firstTurn } from "../../harnesses/codex/first-turn.ts"
import { runEnded } from "../../programs/run-ended.ts"
import { runEndedCommand } from "../../services/index.ts"
import { run } from "../run.ts"

/** Commands that only spex runs. `internal hook` never gets here: it has a bundle of its own. */
export const addInternalCommands = (internal: Command) => {
  internal.command(`${runEndedCommand} <session>`).action((id: string) => run(Effect.as(runEnded(id), null)))
  for (const name of new Set(registry.rows.flatMap(({ runtime }) => runtime.firstTurnCommand ?? []))) {
    internal.command(`${name} <session> <ticket>`).action((sessionId: string, holder: string) =>
      run(
        firstTurn({ sessionId, holder }).pipe(
          // The parent reads the error back, and reports it.
          Effect.catchAll((error) => {
            process.exitCode = taxonomy[error._tag].exitCode
            return write(process.stderr, `${errorLine(error)}\n`)
          }),
          Effect.as(null)
        )
      )
    )
  }
}
