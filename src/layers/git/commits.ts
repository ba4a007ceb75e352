/** Where a session's branch, its base and its worktree stand. */
import { Effect } from "effect"
import type { Checkout } from "../../services/index.ts"
import { onFile } from "../node/disk.ts"
import { commitsOf, countCommits } from "./command.ts"
import { waitingRef } from "./own-folder/collect.ts"
import { readableObjects } from "./own-folder/objects.ts"
import { gitFolderOf, ownFolderOf } from "./own-folder/places.ts"
import { branchRef, readHead, readRef } from "./own-folder/refs.ts"
import type { Repository } from "./repository.ts"
import { borrowing, offline } from "./shadow.ts"

const ref = (branch: string | null) => branch && `refs/heads/${branch}`

/** What the worktree has checked out, and the object folders that it takes to read that. */
export const checkedOutIn = (repository: Repository, worktree: string) =>
  Effect.gen(function* () {
    const { gitDir, objects, branch, revision } = yield* onFile(worktree, () => {
      const [own, gitDir] = [ownFolderOf(repository, worktree), gitFolderOf(repository, worktree)]
      const { branch, detached } = readHead(gitDir)
      const onBranch = branch && (own === null ? ref(branch) : readRef(gitDir, branchRef(branch)))
      return { gitDir, branch, revision: detached ?? onBranch, objects: own ? readableObjects(repository, own) : [] }
    })
    const options = { env: { ...offline, ...borrowing(objects) } }
    const [commit = null] = yield* Effect.orElseSucceed(commitsOf(repository.root, [revision], options), () => [])
    return { gitDir, objects, options, branch, commit }
  })

/** The commits in the user's repository that matter to a session. `safe` are those whose history has landed. */
export const commitsOfCheckout = (repository: Repository, checkout: Checkout) =>
  Effect.gen(function* () {
    const { root } = repository
    const owned = checkout.origin === "dispatched"
    const [waiting = null, branch = null, base = null, start = null, landedHead = null] = yield* commitsOf(root, [
      owned ? waitingRef(checkout.id) : null,
      ref(checkout.branch),
      ref(checkout.base),
      checkout.baseCommit,
      checkout.landed?.head ?? null
    ])
    const here = owned ? null : yield* checkedOutIn(repository, checkout.worktree)
    // A squashed branch counts as landed only while the base still holds the squash.
    const stillLanded =
      checkout.landed !== null &&
      base !== null &&
      (yield* countCommits(root, checkout.landed.commit, [base]).pipe(Effect.orElseSucceed(() => 1))) === 0
    // Someone working directly on the base branch is measured from where it stood when they began.
    const onBase = here !== null && here.branch === checkout.base
    const safe = [onBase ? null : base, start, stillLanded ? landedHead : null].filter((commit) => commit !== null)
    // The same without the start, which the base may have dropped since. A merge would then bring it back.
    const inBase = base === null || onBase ? safe : [base, ...(stillLanded && landedHead ? [landedHead] : [])]
    return { head: here === null ? (waiting ?? branch) : here.commit, branch, base, safe, inBase }
  })
