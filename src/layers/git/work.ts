/** What a session holds that its base doesn't. */
import { join } from "node:path"
import { Effect } from "effect"
import { count } from "../../domain/naming.ts"
import type { Work } from "../../domain/work.ts"
import type { Checkout, GitError } from "../../services/index.ts"
import { countCommits } from "./command.ts"
import { commitsOfCheckout } from "./commits.ts"
import { readLedger } from "./own-folder/ledger.ts"
import { type OwnFolder, ownFolderOf } from "./own-folder/places.ts"
import { branchRef, readRef, readStashes } from "./own-folder/refs.ts"
import type { Repository } from "./repository.ts"
import { scanWorktree } from "./scan.ts"
import { operationIn } from "./user-checkouts.ts"
import { isBeingRemoved } from "./worktree.ts"

const unreadable = "commits that can't be read, as its git folder is damaged"

/** The tip in the session's own git folder, if the user's repository does not have it yet. */
export const uncollectedTip = (folder: OwnFolder, { branch }: Checkout, head: string | null) => {
  const tip = readRef(folder.gitDir, branchRef(branch))
  return tip === null || tip === head || readLedger(folder).placed.includes(tip) ? null : tip
}

/** The session's branch must have been collected. */
export const workOf = (repository: Repository, checkout: Checkout): Effect.Effect<Work, GitError> =>
  Effect.gen(function* () {
    const { root } = repository
    const { head, branch, safe } = yield* commitsOfCheckout(repository, checkout)
    const ahead = head === null ? 0 : yield* countCommits(root, head, safe)
    const landed = ahead === 0 && head !== null && head !== checkout.baseCommit
    const committed = {
      head,
      ahead,
      landed,
      uncommitted: [],
      stray: 0,
      unfinished: [],
      elsewhere: null,
      diverged: null
    }
    if (isBeingRemoved(repository, checkout)) return committed

    const owned = checkout.origin === "dispatched"
    const folder = owned ? ownFolderOf(repository, checkout.worktree) : null
    const { here, trees } = yield* scanWorktree(repository, checkout, head)
    // Until its next turn, a session stands where it did before the user moved its branch.
    const onItsBranch = folder !== null && here.branch === checkout.branch
    const stray =
      here.commit === null || onItsBranch
        ? 0
        : yield* countCommits(root, here.commit, [...safe, ...(head ? [head] : [])], here.options).pipe(
            Effect.orElseSucceed(() => null)
          )
    const operation = owned ? operationIn(here.gitDir) : null
    const stashes = folder === null ? 0 : readStashes(folder.gitDir).length
    const isDamaged = stray === null || (folder !== null && uncollectedTip(folder, checkout, head) !== null)
    const hasDiverged = owned && branch !== null && head !== null && (yield* countCommits(root, branch, [head])) > 0
    const isElsewhere = owned && trees.length > 0 && here.branch !== checkout.branch && operation === null
    return {
      ...committed,
      uncommitted: trees.flatMap(({ tree, changed }) => changed.map((path) => join(tree.nested ?? "", path))),
      stray: stray ?? 0,
      unfinished: [
        ...(operation === null ? [] : [`${operation} in progress`]),
        ...(stashes === 0 ? [] : [count(stashes, "stashed change")]),
        ...(isDamaged ? [unreadable] : [])
      ],
      elsewhere: isElsewhere ? (here.branch === null ? "a detached HEAD" : `the branch ${here.branch}`) : null,
      diverged: hasDiverged && folder !== null && !readLedger(folder).placed.includes(branch) ? branch : null
    }
  }).pipe(Effect.scoped)
