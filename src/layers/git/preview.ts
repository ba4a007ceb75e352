/** What a target would get from a session. It is worked out in the object store alone, so a conflict leaves nothing to undo. */
import { Effect } from "effect"
import { GitFailed, NoMergeTarget } from "../../domain/errors/index.ts"
import type { Checkout, MergeScope, Preview } from "../../services/index.ts"
import { emptyTree, filesChanged } from "./changes.ts"
import { author, fields, git, gitLine, gitResult } from "./command.ts"
import { commitsOfCheckout } from "./commits.ts"
import { type Listed, listCommits, ownAmong } from "./provenance.ts"
import type { Repository } from "./repository.ts"

export const parentFlags = (commits: ReadonlyArray<string>) => [...new Set(commits)].flatMap((commit) => ["-p", commit])

/** A commit with the files of `commit` and these parents. Git merges from the last commit that two sides share, so this chooses it. */
export const standIn = (root: string, commit: string, parents: ReadonlyArray<string>) =>
  git(root, ["commit-tree", "--no-gpg-sign", ...parentFlags(parents), "-m", "Stand-in", `${commit}^{tree}`], {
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

const shown = ({ id, author: name, subject }: Listed) => ({ id, author: name, subject })

const tipsOf = (commits: ReadonlyArray<Listed>) => {
  const parents = new Set(commits.flatMap((commit) => commit.parents))
  return commits.flatMap(({ id }) => (parents.has(id) ? [] : [id]))
}

/** `main~1` would resolve, and a symbolic ref would move a branch whose checkout is never looked for. */
const isBranch = (root: string, branch: string) =>
  Effect.map(git(root, ["for-each-ref", "--format=%(refname)%(symref)", `refs/heads/${branch}`]), (listed) =>
    fields(listed, "\n").includes(`refs/heads/${branch}`)
  )

export const previewMerge = (repository: Repository, checkout: Checkout, head: string, scope: MergeScope) =>
  Effect.gen(function* () {
    const { root } = repository
    const branch = scope.into ?? checkout.base
    if (branch === null || branch === checkout.branch || !(yield* isBranch(root, branch))) {
      return yield* new NoMergeTarget({ branch })
    }
    const { base: onto, inBase } = yield* commitsOfCheckout(repository, { ...checkout, base: branch })
    if (onto === null || inBase[0] !== onto) return yield* new NoMergeTarget({ branch })

    const pending = yield* listCommits(root, [head], inBase)
    const own = pending.length === 0 ? [] : yield* ownAmong(repository, checkout, head, onto, pending)
    const inherited = pending.filter((commit) => !own.includes(commit))
    const commits = scope.withInherited ? pending : own
    // The target has these as a squash, or is not to have them. As parents of a stand-in, they are not merged.
    const leftOut = [...inBase.slice(1), ...(scope.withInherited ? [] : tipsOf(inherited))]
    const ours = leftOut.length === 0 || commits.length === 0 ? onto : yield* standIn(root, onto, [onto, ...leftOut])
    const { tree, conflicts } =
      commits.length === 0 ? { tree: onto, conflicts: [] } : yield* mergeTrees(root, ours, head)

    // With a conflict there is no result to show, so the session's side of it is shown.
    const shared = conflicts.length === 0 ? onto : yield* gitLine(root, ["merge-base", ours, head])
    const [from, to] = [shared ?? (yield* emptyTree(root)), conflicts.length === 0 ? tree : head]
    return {
      branch,
      head,
      onto,
      from,
      to,
      commits: commits.map(shown),
      inherited: inherited.map(shown),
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
    const [commits, files] = yield* Effect.all([listCommits(root, [head], inBase), filesChanged(root, from, head)], {
      concurrency: 2
    })
    return { from, commits: commits.map(shown), files }
  })
