/** Whether git would work for a worker as it does in the user's checkout. */
import { Effect } from "effect"
import { fine, problem, warning } from "../../domain/finding.ts"
import { Git } from "../../services/index.ts"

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
