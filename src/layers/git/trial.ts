/** The throwaway checkout of a merge that `check` runs in. */
import { join } from "node:path"
import { Effect } from "effect"
import { fingerprint } from "../../domain/naming.ts"
import { logFailure } from "../../services/index.ts"
import { deleteTrees } from "../node/tree.ts"
import { makeWorktree } from "./own-folder/create.ts"
import { linkedGitDir, placesFor } from "./own-folder/places.ts"
import type { Repository } from "./repository.ts"

/** The folder's name is fixed, so that whatever a kill leaves there is found without a record. */
const trialFolder = (repository: Repository) =>
  placesFor(repository, join(repository.stateDir, "landing", `spex-trial-${fingerprint(repository.stateDir)}`))

export const removeTrial = (repository: Repository) => {
  const { worktree, gitDir, ledgerDir } = trialFolder(repository)
  return deleteTrees(worktree, gitDir, ledgerDir, linkedGitDir(repository, worktree))
}

export const trialTree = (repository: Repository, commit: string) =>
  Effect.gen(function* () {
    const folder = trialFolder(repository)
    yield* Effect.addFinalizer(() => removeTrial(repository).pipe(logFailure("Removing the tree of a check")))
    yield* makeWorktree(repository, folder, { branch: null, commit })
    return folder.worktree
  })
