/** What a target would get from a session. It is worked out in the object store alone, so a conflict leaves nothing to undo. */
import { Effect } from "effect"
import { GitFailed, NoMergeTarget } from "../../domain/errors/index.ts"
import type { Checkout, MergeScope, Preview } from "../../services/index.ts"
import { emptyTree, filesChanged } from "./changes.ts"
import { author, baseRefs, fields, git, gitLine, gitResult } from "./command.ts"
import { commitsOfCheckout } from "./commits.ts"
import { type Listed, listCommits, ownAmong } from "./provenance.ts"
import type { Repository } from "./repository.ts"

export const parentFlags = (commits: ReadonlyArray<string>) => [...new Set(commits)].flatMap((commit) => ["-p", commit])

/**
 * A commit with the files of `commit` and these parents. Git merges from the last commit that two sides share, so the
 * parents choose where a merge starts.
 */
export const scratchCommit = (root: string, commit: string, parents: ReadonlyArray<string>) =>
  git(root, ["commit-tree", "--no-gpg-sign", ...parentFlags(parents), "-m", "Scratch", `${commit}^{tree}`], {
    env: author
  }).pipe(Effect.map((out) => out.trim()))

export const mergeTrees = (root: string, ours: string, theirs: string) =>
  Effect.gen(function* () {
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs]
    const { exitCode, stdout, stderr } = yield* Effect.mapError(gitResult(root, args), (error) =>
      error.detail.includes("usage:") ? new GitFailed({ ...error, detail: "it needs git 2.38 or later" }) : error
    )
    const [tree, ...paths] = fields(stdout)
    if (tree === undefined) return yield* new GitFailed({ command: "merge-tree", detail: stderr })
    // A conflict between renamed folders names no file.
    return { tree, conflicts: exitCode === 0 || paths.length > 0 ? paths : ["(a renamed folder)"] }
  })

const shown = ({ id, author: name, subject, body }: Listed) => ({ id, author: name, subject, body })

const tipsOf = (commits: ReadonlyArray<Listed>) => {
  const parents = new Set(commits.flatMap((commit) => commit.parents))
  return commits.flatMap(({ id }) => (parents.has(id) ? [] : [id]))
}

const historyOf = (tips: ReadonlyArray<string>, parentsFirst: ReadonlyArray<Listed>) => {
  const reached = new Set(tips)
  for (const { id, parents } of parentsFirst.toReversed())
    if (reached.has(id)) for (const parent of parents) reached.add(parent)
  return parentsFirst.filter(({ id }) => reached.has(id))
}

/**
 * Merges what `wanted` changed on the way to `tip` into the files of `into`. Two sets of commits are left out, by
 * making them parents of a scratch commit: the rest of `pending`, which is not to land, and `inBase`, which the target has
 * already, if only as a squash.
 */
const mergeOnly = (
  root: string,
  wanted: ReadonlyArray<Listed>,
  pending: ReadonlyArray<Listed>,
  inBase: ReadonlyArray<string>,
  into: string,
  tip: string
): Effect.Effect<{ ours: string; tree: string; conflicts: ReadonlyArray<string> }, GitFailed> =>
  Effect.gen(function* () {
    const isWanted = new Set(wanted)
    const leftOut = tipsOf(historyOf([tip], pending).filter((commit) => !isWanted.has(commit)))
    // The scratch commit would hide wanted commits that lie under a commit that is left out, so those are merged first.
    let files = into
    for (const buried of tipsOf(historyOf(leftOut, pending).filter((commit) => isWanted.has(commit)))) {
      const earlier = yield* mergeOnly(root, wanted, pending, inBase, files, buried)
      if (earlier.conflicts.length > 0) return earlier
      files = earlier.tree
    }
    const parents = [...inBase, ...leftOut]
    const ours = parents.length === 1 && files === parents[0] ? files : yield* scratchCommit(root, files, parents)
    return { ours, ...(yield* mergeTrees(root, ours, tip)) }
  })

/** `main~1` would resolve, and a symbolic ref would move a branch whose checkout is never looked for. */
const refOfBranch = (root: string, branch: string) =>
  Effect.map(git(root, ["for-each-ref", "--format=%(refname)%(symref)", ...baseRefs(branch)]), (listed) =>
    baseRefs(branch).find((ref) => fields(listed, "\n").includes(ref))
  )

const wereOnceOn = (root: string, ref: string, commits: ReadonlyArray<Listed>) =>
  Effect.gen(function* () {
    const earlierTips = yield* git(root, ["rev-list", "--ignore-missing", "--walk-reflogs", ref, "--"])
    return (yield* listCommits(root, tipsOf(commits), fields(earlierTips, "\n"))).length === 0
  })

export const previewMerge = (repository: Repository, checkout: Checkout, head: string, scope: MergeScope) =>
  Effect.gen(function* () {
    const { root } = repository
    const branch = scope.into ?? checkout.base
    const ref = branch === null || branch === checkout.branch ? undefined : yield* refOfBranch(root, branch)
    if (branch === null || ref === undefined) return yield* new NoMergeTarget({ branch })
    const { base: tip, inBase: onBranch } = yield* commitsOfCheckout(repository, { ...checkout, base: branch })
    if (tip === null || onBranch[0] !== tip) return yield* new NoMergeTarget({ branch })
    const onto = scope.onto ?? tip
    const inBase = [onto, ...onBranch.slice(1)]

    const pending = yield* listCommits(root, [head], inBase)
    const own = pending.length === 0 ? [] : yield* ownAmong(repository, checkout, head, onto, pending)
    const isOwn = new Set(own)
    const inherited = pending.filter((commit) => !isOwn.has(commit))
    const commits = scope.withInherited ? pending : own
    const merged = commits.length === 0 ? null : yield* mergeOnly(root, commits, pending, inBase, onto, head)
    const { ours, tree, conflicts } = merged ?? { ours: onto, tree: onto, conflicts: [] }

    // With a conflict there is no merged result to show, so the session's own changes are shown.
    const shared = conflicts.length === 0 ? onto : yield* gitLine(root, ["merge-base", ours, head])
    const [from, to] = [shared ?? (yield* emptyTree(root)), conflicts.length === 0 ? tree : head]
    return {
      branch,
      isRemote: ref.startsWith("refs/remotes/"),
      head,
      onto,
      from,
      to,
      commits: commits.map(shown),
      inherited: inherited.map(shown),
      inheritedWereDropped: inherited.length > 0 && (yield* wereOnceOn(root, ref, inherited)),
      files: yield* filesChanged(root, from, to),
      conflicts
    } satisfies Preview
  })

/** What is left of a conflict: files that would conflict again, and those of `paths` that were committed with its markers. */
export const unresolved = (
  repository: Repository,
  checkout: Checkout,
  head: string,
  scope: MergeScope,
  paths: ReadonlyArray<string>
) =>
  Effect.gen(function* () {
    const { onto, conflicts } = yield* previewMerge(repository, checkout, head, scope)
    if (paths.length === 0) return { onto, conflicts, marked: [] }
    const markedIn = (commit: string) =>
      gitLine(
        repository.root,
        ["grep", "-lzE", "--all-match", "-e", "^<{7} ", "-e", "^>{7} ", commit, "--", ...paths.slice(0, 1000)],
        { env: { GIT_LITERAL_PATHSPECS: "1" } }
      ).pipe(Effect.map((out) => fields(out ?? "").map((found) => found.slice(commit.length + 1))))
    const [ours, theirs] = yield* Effect.all([markedIn(head), markedIn(onto)], { concurrency: 2 })
    return { onto, conflicts, marked: ours.filter((path) => !theirs.includes(path)) }
  }).pipe(Effect.catchTag("NoMergeTarget", () => Effect.succeed({ onto: "", conflicts: [], marked: [] })))

/** The session's side alone, for when there is no target, or nothing may be written. */
export const changesOf = (repository: Repository, checkout: Checkout, head: string) =>
  Effect.gen(function* () {
    const { root } = repository
    const { inBase } = yield* commitsOfCheckout(repository, checkout)
    const shared = inBase.length === 0 ? null : yield* gitLine(root, ["merge-base", head, ...inBase])
    const from = shared ?? (yield* emptyTree(root))
    return yield* changesBetween(repository, from, head, inBase)
  })

export const changesBetween = (
  { root }: Repository,
  from: string,
  to: string,
  without: ReadonlyArray<string> = [from]
) =>
  Effect.zipWith(
    listCommits(root, [to], without),
    filesChanged(root, from, to),
    (commits, files) => ({ from, commits: commits.map(shown), files }),
    { concurrent: true }
  )
