/** Whether git would work for a worker as it does in the user's checkout, and whether that work could land. */
import { Effect } from "effect"
import type { ProjectConfig } from "../../../domain/config.ts"
import { fine, problem, warning } from "../../../domain/finding.ts"
import { CheckSandbox, Git, type Harness, Processes } from "../../../services/index.ts"
import { loadConfig } from "../../helpers/config.ts"

export const checkGitInSandbox = Effect.flatMap(Git, (git) => git.sandboxLimits).pipe(
  Effect.map((limits) => limits.map(({ detail, remedy }) => warning("repository", detail, remedy)))
)

export const checkSigning = Effect.flatMap(Git, (git) => git.trySigning).pipe(
  Effect.map((signs) => (signs ? [fine("signing", "a worker's commits are signed as they land")] : [])),
  Effect.catchTag("GitFailed", ({ detail }) =>
    Effect.succeed([
      problem(
        "signing",
        `Git can't sign a commit, so nothing can land: ${detail}`,
        'Put that right until "git commit" works.'
      )
    ])
  )
)

export const checkCheckSandbox = (rows: ReadonlyArray<Harness>) =>
  Effect.gen(function* () {
    const { check, checkSandbox = true } = yield* Effect.orElseSucceed(loadConfig, (): ProjectConfig => ({}))
    if (check === undefined || !checkSandbox) return []
    const { resolve } = yield* Processes
    const commands = yield* Effect.allSuccesses(
      rows.map((row) => Effect.map(resolve(row.command), (command) => ({ row, command })))
    )
    const bundled = yield* Effect.forEach(
      commands,
      ({ row, command }) => row.bundledBubblewrap?.(command) ?? Effect.succeed([])
    )
    return [fine("check", `it runs in a sandbox, made by ${yield* (yield* CheckSandbox).find(bundled.flat())}`)]
  })
