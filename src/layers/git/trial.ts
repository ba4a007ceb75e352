/** The throwaway checkout of a merge that `check` runs in. */
import { join } from "node:path"
import { Effect } from "effect"
import { fingerprint } from "../../domain/naming.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { logFailure } from "../../services/index.ts"
import { deleteTrees } from "../node/tree.ts"
import { makeWorktree } from "./own-folder/create.ts"
import { linkedGitDir, placesFor } from "./own-folder/places.ts"
import type { Repository } from "./repository.ts"

/** The folder's name is fixed, so that whatever a kill leaves there is found without a record. */
const trialFolder = (repository: Repository, by: Actor) => {
  const name = `spex-trial-${by === "spex" ? "queue-" : ""}${fingerprint(repository.stateDir)}`
  return placesFor(repository, join(repository.stateDir, "landing", name))
}

export const removeTrial = (repository: Repository, by: Actor) => {
  const { worktree, gitDir, ledgerDir } = trialFolder(repository, by)
  return deleteTrees(worktree, gitDir, ledgerDir, linkedGitDir(repository, worktree))
}

export const trialTree = (repository: Repository, commit: string, by: Actor) =>
  Effect.gen(function* () {
    const folder = trialFolder(repository, by)
    yield* removeTrial(repository, by)
    yield* Effect.addFinalizer(() => removeTrial(repository, by).pipe(logFailure("Removing the tree of a check")))
    yield* makeWorktree(repository, folder, { branch: null, commit })
    return folder.worktree
  })
