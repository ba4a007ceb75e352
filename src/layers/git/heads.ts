/** Where many sessions' branches stand, with a number of git processes that doesn't grow with them. */
import { Effect } from "effect"
import type { Checkout } from "../../services/index.ts"
import { baseRefs, commitsOf, fields, git, notIn } from "./command.ts"
import { ownFolderOf } from "./own-folder/places.ts"
import type { Repository } from "./repository.ts"
import { uncollectedTip } from "./work.ts"

const ref = (branch: string | null) => branch && `refs/heads/${branch}`

export const headsOf = (repository: Repository, checkouts: ReadonlyArray<Checkout>) =>
  Effect.map(
    commitsOf(
      repository.root,
      checkouts.map(({ branch }) => ref(branch))
    ),
    (tips) =>
      checkouts.map((checkout, index) => {
        const [folder, tip = null] = [ownFolderOf(repository, checkout.worktree), tips[index]]
        return (folder && uncollectedTip(folder, checkout, tip)) ?? tip
      })
  )

export const stillLanded = (repository: Repository, checkouts: ReadonlyArray<Checkout>) =>
  Effect.gen(function* () {
    const { root } = repository
    const [heads, landings] = yield* Effect.all(
      [
        headsOf(repository, checkouts),
        commitsOf(
          root,
          checkouts.map(({ landing: { landed } }) => landed?.commit ?? null)
        )
      ],
      { concurrency: 2 }
    )
    const offBase = new Map<string | null, ReadonlySet<string>>()
    for (const base of new Set(checkouts.map((checkout) => checkout.base))) {
      const commits = landings.flatMap((commit, index) => (commit && checkouts[index]?.base === base ? [commit] : []))
      const lacking = yield* git(root, ["rev-list", "--ignore-missing", "--stdin"], notIn(commits, baseRefs(base)))
      offBase.set(base, new Set(fields(lacking, "\n")))
    }
    return checkouts.map(({ base, landing: { landed } }, index) => {
      const [head = null, commit = null] = [heads[index], landings[index]]
      return commit !== null && !offBase.get(base)?.has(commit) && (head === null || head === landed?.head)
    })
  })
