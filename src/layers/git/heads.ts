/** Where many sessions' branches stand, with a number of git processes that doesn't grow with them. */
import { Effect } from "effect"
import type { Session } from "../../domain/record/session.ts"
import type { LandingStanding } from "../../domain/work.ts"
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

/** By the commit that it names, each commit of a base since `start` that says it reverts one, and was not reverted itself. */
const revertsOn = (root: string, base: string | null, start: string | null) =>
  Effect.gen(function* () {
    const args = [
      "rev-list",
      "--ignore-missing",
      "--grep=This reverts commit",
      "--no-commit-header",
      "--format=%H%n%B%x00",
      "--stdin"
    ]
    const reverts = new Map<string, string>()
    // The newest comes first, so it is known by then whether a revert was taken back.
    for (const entry of fields(yield* git(root, args, notIn(baseRefs(base), start ? [start] : [])), "\0\n")) {
      const id = entry.slice(0, entry.indexOf("\n"))
      if (!reverts.has(id))
        for (const [, undone = ""] of entry.matchAll(/^This reverts commit (\w{40,})/gm)) reverts.set(undone, id)
    }
    return reverts
  })

export const landingStates = (
  repository: Repository,
  checkouts: ReadonlyArray<Checkout & Pick<Session, "createdAt">>
) =>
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
    const byBase = new Map<
      string | null,
      readonly [lacking: ReadonlySet<string>, reverts: ReadonlyMap<string, string>]
    >()
    for (const { base, baseCommit } of checkouts.toSorted((a, b) => (a.createdAt < b.createdAt ? -1 : 1))) {
      if (byBase.has(base)) continue
      const commits = landings.flatMap((commit, index) => (commit && checkouts[index]?.base === base ? [commit] : []))
      const lacking = git(root, ["rev-list", "--ignore-missing", "--stdin"], notIn(commits, baseRefs(base)))
      const asked = [
        Effect.map(lacking, (out) => new Set(fields(out, "\n"))),
        revertsOn(root, base, baseCommit)
      ] as const
      byBase.set(base, yield* Effect.all(asked, { concurrency: 2 }))
    }
    return checkouts.map(({ base, landing: { landed } }, index): LandingStanding => {
      const [head = null, commit = null, [lacking, reverts] = []] = [heads[index], landings[index], byBase.get(base)]
      const isOnBase = commit !== null && !lacking?.has(commit)
      const revertedBy = (isOnBase && (reverts?.get(commit) ?? reverts?.get(landed?.head ?? ""))) || null
      return { isOnBase, isAll: isOnBase && (head === null || head === landed?.head), revertedBy }
    })
  })
