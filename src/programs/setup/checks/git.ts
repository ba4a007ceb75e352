/** Whether git would work for a worker as it does in the user's checkout, and whether that work could land. */

import { Effect } from "effect"
import type { ProjectConfig } from "../../../domain/config.ts"
import { pinnedFrom } from "../../../domain/config.ts"
import { fine, problem, warning } from "../../../domain/finding.ts"
import { GitSettings, Sandbox } from "../../../services/index.ts"
import { loadConfig } from "../../config/load.ts"
import { baseResults, isWith } from "../../records/base-results.ts"

export const checkGitInSandbox = Effect.flatMap(GitSettings, (gitSettings) => gitSettings.sandboxLimits).pipe(
  Effect.map((limits) => limits.map(({ detail, remedy }) => warning("repository", detail, remedy)))
)

export const checkSigning = Effect.flatMap(GitSettings, (gitSettings) => gitSettings.trySigning).pipe(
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

/** `setup` and `check` may take an hour, so this goes by their last run. */
export const checkTheCheck = Effect.gen(function* () {
  const config = yield* Effect.orElseSucceed(loadConfig, (): ProjectConfig => ({}))
  const { setup, check } = pinnedFrom(config)
  if (setup === null && check === null) return []
  const sandbox =
    config.checkSandbox === false
      ? []
      : [fine("sandbox", `${yield* (yield* Sandbox).prove} refused a write outside it`)]
  if (check === null) return sandbox
  const last = (yield* baseResults).find((result) => isWith(result, { setup, check }))
  if (last === undefined) {
    return [...sandbox, warning("check", "It has never run as it is now set.", 'Run "spex check".')]
  }
  const at = last.commit.slice(0, 12)
  return [
    ...sandbox,
    last.failure === null
      ? fine("check", `it last passed at ${at}`)
      : warning("check", `It failed on the base, at ${at}.`, 'Run "spex check" to see why.')
  ]
})
