/** Where a session's branch, its base and its worktree stand. */
import { Effect } from "effect"
import type { Checkout } from "../../services/index.ts"
import { onFile } from "../node/disk.ts"
import { baseRefs, commitsOf, countCommits } from "./command.ts"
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
      const onBranch = branch && (own === null ? ref(branch) : readRef(own.gitDir, branchRef(branch)))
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
    const landings = [checkout.landing.landed, checkout.stack?.landed ?? null]
    const [waiting = null, branch = null, start = null, ...rest] = yield* commitsOf(root, [
      owned ? waitingRef(checkout.id) : null,
      ref(checkout.branch),
      checkout.baseCommit,
      ...landings.map((landing) => landing?.head ?? null),
      ...baseRefs(checkout.base)
    ])
    const base = rest.slice(landings.length).find((commit) => commit !== null) ?? null
    const here = owned ? null : yield* checkedOutIn(repository, checkout.worktree)
    // A squashed branch, its own or its parent's, counts as landed only while the base still holds the squash.
    const stillLanded = yield* Effect.filter(
      landings.flatMap((landing, index) => (landing && rest[index] ? [landing] : [])),
      ({ commit }) =>
        base === null
          ? Effect.succeed(false)
          : Effect.match(countCommits(root, commit, [base]), { onSuccess: (n) => n === 0, onFailure: () => false })
    )
    const landedHeads = stillLanded.map(({ head }) => head)
    // Someone working directly on the base branch is measured from where it stood when they began.
    const onBase = here !== null && here.branch === checkout.base
    const safe = [onBase ? null : base, start, ...landedHeads].filter((commit) => commit !== null)
    // Like `safe`, but without the session's starting commit. The base may have dropped that since, and a merge would
    // bring it back.
    const inBase = base === null || onBase ? safe : [base, ...landedHeads]
    return { head: here === null ? (waiting ?? branch) : here.commit, branch, base, safe, inBase }
  })
