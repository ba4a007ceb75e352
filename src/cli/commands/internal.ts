import type { Command } from "commander"
import { Effect, Predicate, Record } from "effect"
import { taxonomy } from "../../domain/errors/index.ts"
import { errorLine } from "../../domain/errors/transfer.ts"
import type { SessionId } from "../../domain/ids.ts"
import { registry } from "../../harnesses/registry.ts"
import { write } from "../../layers/node/stdio.ts"
import { lendTerminal } from "../../layers/node/terminal.ts"
import { runConfined } from "../../programs/session/confine.ts"
import { runInternal } from "../../programs/session/internal.ts"
import { Reporter } from "../../services/index.ts"
import { unshield } from "../arguments.ts"
import { run, runInRepository } from "../run.ts"

/** Commands that only spex runs. `internal hook` never gets here: it has a bundle of its own. */
export const addInternalCommands = (internal: Command) => {
  internal.command("supervise").action(() =>
    run(
      Effect.gen(function* () {
        const { supervise } = yield* Effect.promise(() => import("../../programs/schedule/supervise.ts"))
        // The supervisor prints no reports: its failures go to the failure log, and all else to each session's
        // timeline.
        yield* Effect.provideService(supervise, Reporter, Reporter.defaultValue())
        return null
      })
    )
  )
  internal.command("confine <policy> <command...>").action((policy: string, argv: ReadonlyArray<string>) =>
    runInRepository(
      Effect.gen(function* () {
        // The agent has set variables of its own for the hook or the server.
        const env = Record.filter(process.env, Predicate.isString)
        process.exitCode = yield* runConfined(policy, argv.map(unshield), (confined) =>
          lendTerminal({ argv: confined, env })
        )
        return null
      })
    )
  )
  for (const name of new Set(registry.rows.flatMap(({ driver }) => Object.keys(driver.internalCommands)))) {
    internal.command(`${name} <session> [args...]`).action((id: SessionId, args: ReadonlyArray<string>) =>
      run(
        runInternal(name, id, args).pipe(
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
