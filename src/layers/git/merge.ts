/** Merges are made in the object store alone, so a conflict leaves nothing to undo. */
import { Effect } from "effect"
import { GitFailed, MergeConflict, NoMergeTarget } from "../../domain/errors/index.ts"
import type { Checkout, Plan } from "../../services/index.ts"
import { author, countCommits, fields, git, gitLine, gitResult } from "./command.ts"
import { commitsOfCheckout } from "./commits.ts"
import type { Repository } from "./repository.ts"
import { filtersOff, settingsIn } from "./user-settings.ts"

const parentFlags = (commits: ReadonlyArray<string>) => commits.flatMap((commit) => ["-p", commit])

const mergeTrees = (root: string, inBase: ReadonlyArray<string>, head: string, config: ReadonlyArray<string> = []) =>
  Effect.gen(function* () {
    const [base = "", ...squashed] = inBase
    // Git can't see that the base holds squashed commits. A stand-in for the base that has them as parents tells it.
    const standIn = ["commit-tree", ...parentFlags([...new Set(inBase)]), "-m", "Stand-in", `${base}^{tree}`]
    const ours = squashed.length === 0 ? base : (yield* git(root, standIn, { env: author })).trim()
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, head]
    const { exitCode, stdout, stderr } = yield* Effect.mapError(gitResult(root, args, { config }), (error) =>
      error.detail.includes("usage:") ? new GitFailed({ ...error, detail: "it needs git 2.38 or later" }) : error
    )
    const [tree, ...paths] = fields(stdout)
    if (tree === undefined) return yield* new GitFailed({ command: "merge-tree", detail: stderr })
    // A conflict between renamed folders names no file.
    return { tree, conflicts: exitCode === 0 || paths.length > 0 ? paths : ["(a renamed folder)"] }
  })

/** Looking must run nothing, so git's own text merge stands in for any configured driver. */
export const conflictsOf = (repository: Repository, checkout: Checkout, head: string) =>
  Effect.gen(function* () {
    const { root } = repository
    const { base, inBase } = yield* commitsOfCheckout(repository, checkout)
    if (base === null || inBase[0] !== base) return []
    const drivers = yield* gitLine(root, ["config", "-z", "--name-only", "--get-regexp", "^merge\\..*\\.driver$"])
    const config = [
      ...fields(drivers ?? "").map((key) => `${key}=git merge-file %A %O %B`),
      ...filtersOff(yield* settingsIn(root))
    ]
    return (yield* mergeTrees(root, inBase, head, config)).conflicts
  })

export const planMerge = (
  repository: Repository,
  checkout: Checkout,
  head: string,
  { squash, message }: { readonly squash: boolean; readonly message: string }
) =>
  Effect.gen(function* () {
    const { root } = repository
    const branch = checkout.base
    // `main~1` would resolve, and a symbolic ref would move a branch whose checkout is never looked for.
    const listed = yield* git(root, ["for-each-ref", "--format=%(refname)%(symref)", `refs/heads/${branch}`])
    if (branch === null || branch === checkout.branch || !fields(listed, "\n").includes(`refs/heads/${branch}`)) {
      return yield* new NoMergeTarget({ branch })
    }
    const { base: onto, inBase } = yield* commitsOfCheckout(repository, checkout)
    if (onto === null || inBase[0] !== onto) return yield* new NoMergeTarget({ branch })
    const plan = (commit: string): Plan => ({ sessionId: checkout.id, branch, head, onto, commit })
    if ((yield* countCommits(root, head, inBase)) === 0) return plan(onto)
    if (!squash && (yield* countCommits(root, onto, [head])) === 0) return plan(head)

    const { tree, conflicts } = yield* mergeTrees(root, inBase, head)
    if (conflicts.length > 0) return yield* new MergeConflict({ branch, paths: conflicts })
    if (squash && tree === (yield* gitLine(root, ["rev-parse", `${onto}^{tree}`]))) return plan(onto)
    const sign = (yield* gitLine(root, ["config", "--type=bool", "commit.gpgSign"])) === "true" ? ["-S"] : []
    const args = ["commit-tree", ...sign, ...parentFlags(squash ? [onto] : [onto, head]), tree]
    return plan((yield* git(root, args, { input: message })).trim())
  })
