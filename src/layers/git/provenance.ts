/** Telling the commits that a session made from those that it only started from, or took in along the way. */
import { Effect } from "effect"
import type { Checkout, Commit } from "../../services/index.ts"
import { differences } from "./changes.ts"
import { baseRefs, fields, type GitOptions, git, notIn } from "./command.ts"
import { readLedger } from "./own-folder/ledger.ts"
import { heldObjects } from "./own-folder/objects.ts"
import { ownFolderOf } from "./own-folder/places.ts"
import type { Repository } from "./repository.ts"
import { borrowing } from "./shadow.ts"

export interface Listed extends Commit {
  readonly parents: ReadonlyArray<string>
  /** The commit's author, author date and subject, which a rebase keeps. */
  readonly origin: string
}

/** The history of `tips` that `others` lack, parents first. */
export const listCommits = (
  root: string,
  tips: ReadonlyArray<string>,
  others: ReadonlyArray<string>,
  options: GitOptions = {}
) => {
  const format = ["--no-commit-header", "--format=%H%x00%P%x00%an%x00%ae %at%x00%s%x00%b%x00"]
  const args = ["rev-list", "--reverse", "--topo-order", ...format, "--ignore-missing", "--stdin"]
  return Effect.map(git(root, args, { ...options, ...notIn(tips, others) }), (out) =>
    [...out.matchAll(/(\w+)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)].map((match): Listed => {
      const [, id = "", parents = "", author = "", when, subject = "", body = ""] = match
      return { id, author, subject, body: body.trim(), parents: fields(parents, " "), origin: `${when} ${subject}` }
    })
  )
}

/**
 * Guesses the own commits of a session with no ledger: all but those that its base has ever held. After a landing, the
 * base has held the session's own commits too.
 */
export const guessOwnCommits = (
  { root }: Repository,
  { base, baseCommit, landing: { landed } }: Checkout,
  head: string
) =>
  Effect.gen(function* () {
    const branch = landed === null ? baseRefs(base) : []
    const log =
      branch.length === 0 ? "" : yield* git(root, ["rev-list", "--ignore-missing", "--walk-reflogs", ...branch, "--"])
    const others = [...(baseCommit === null ? [] : [baseCommit]), ...branch, ...fields(log, "\n")]
    return (yield* listCommits(root, [head], others)).map(({ id }) => id)
  })

const pathsChangedBy = (root: string, { id }: Listed, options: GitOptions) =>
  Effect.map(differences(root, `${id}^`, id, options), (changed) => changed.map(({ path }) => path))

/** Of `pending`, those that are the session's own. `target` is what it would land on. */
export const ownAmong = (
  repository: Repository,
  checkout: Checkout,
  head: string,
  target: string,
  pending: ReadonlyArray<Listed>
) =>
  Effect.gen(function* () {
    const { root } = repository
    const folder = checkout.origin === "dispatched" ? ownFolderOf(repository, checkout.worktree) : null
    const ledger = folder && readLedger(folder)
    const own = new Set(ledger?.own ?? (yield* guessOwnCommits(repository, checkout, head)))

    const adopted = checkout.stack?.adopted
    for (const { id } of adopted ? yield* listCommits(root, [adopted], [target]) : []) own.add(id)

    // "git rebase" onto a base that was rewritten makes new commits out of the ones that the base dropped.
    const options = folder === null ? {} : { env: borrowing([heldObjects(folder)]) }
    const startedFrom = [...(ledger?.bases ?? []), ...(checkout.baseCommit === null ? [] : [checkout.baseCommit])]
    const dropped = (yield* listCommits(root, startedFrom, [target, head], options)).filter(
      ({ id, parents }) => !own.has(id) && parents.length === 1
    )
    const isCopy = (commit: Listed) =>
      Effect.exists(
        dropped.filter(({ origin }) => origin === commit.origin && commit.parents.length === 1),
        (original) =>
          Effect.zipWith(
            pathsChangedBy(root, commit, options),
            pathsChangedBy(root, original, options),
            (copied, paths) => copied.every((path) => paths.includes(path))
          )
      )
    return yield* Effect.filter(
      pending.filter(({ id }) => own.has(id)),
      isCopy,
      { negate: true }
    )
  })

/** The commit that a session's own work, up to `head`, stands on: where it began, last landed, or last merged its base. */
export const startOfWork = (repository: Repository, checkout: Checkout, head: string) =>
  Effect.gen(function* () {
    const { baseCommit, worktree, stack, landing } = checkout
    const folder = ownFolderOf(repository, worktree)
    const [ledger, earlier] = [
      folder && readLedger(folder).own,
      landing.landed?.head === head ? null : landing.landed?.head
    ]
    const start = earlier ?? baseCommit ?? head
    const history = yield* listCommits(repository.root, [head], [start, ...(stack?.landed ? [stack.landed.head] : [])])
    const own = history.filter(({ id }) => ledger?.includes(id) ?? true)
    const takenIn = history.findLast((one) => !own.includes(one) && own.some(({ parents }) => parents.includes(one.id)))
    return takenIn?.id ?? own[0]?.parents[0] ?? start
  })
