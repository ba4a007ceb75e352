import * as fs from "node:fs"
import { basename, join } from "node:path"
import { Effect, type Scope } from "effect"
import type { Work } from "../../domain/work.ts"
import type { Checkout, GitError } from "../../services/index.ts"
import { onFile, readUntrusted } from "../node/disk.ts"
import { commitOf, fields, git } from "./command.ts"
import { filtersOff, foreign, gitDirOf, type Repository, type Shadow, shadowOf, type UntrustedTree } from "./shadow.ts"

/** Git names a worktree's admin folder after the worktree, and `addWorktree` makes sure that the name is free. */
export const adminFolder = ({ commonDir }: Repository, checkout: Checkout) =>
  checkout.origin === "dispatched"
    ? join(commonDir, "worktrees", basename(checkout.worktree))
    : (gitDirOf(checkout.worktree) ?? commonDir)

/** Resolves several revisions with one process. */
export const commitsOf = (root: string, revisions: ReadonlyArray<string | null>) =>
  git(root, ["cat-file", "--batch-check=%(objectname)"], {
    input: revisions.map((revision) => `${revision ?? "refs/.none"}^{commit}\n`).join("")
  }).pipe(Effect.map((out) => fields(out, "\n").map((line) => (/^[0-9a-f]+$/.test(line) ? line : null))))

/** The commits that matter to a session. `safe` are those whose history has landed. */
export const commitsOfCheckout = (repository: Repository, checkout: Checkout) =>
  Effect.gen(function* () {
    const ref = (branch: string | null) => branch && `refs/heads/${branch}`
    const headFile = readUntrusted(join(adminFolder(repository, checkout), "HEAD"), 4096) ?? ""
    const [, symbolic, detached] = /^(?:ref: (refs\/[^\s^~:@]+)|([0-9a-f]{40,64}))\s*$/.exec(headFile) ?? []
    const [checkedOut = null, branch = null, base = null, start = null, landedHead = null] = yield* commitsOf(
      repository.root,
      [
        symbolic ?? detached ?? null,
        ref(checkout.branch),
        ref(checkout.base),
        checkout.baseCommit,
        checkout.landed?.head ?? null
      ]
    )
    const owned = checkout.origin === "dispatched"
    // A squashed branch counts as landed only while the base still holds the squash.
    const stillLanded =
      checkout.landed !== null &&
      base !== null &&
      (yield* countCommits(repository, checkout.landed.commit, [base])) === 0
    // Someone working directly on the base branch is measured from where it stood when they began.
    const onBase = !owned && symbolic === ref(checkout.base)
    const safe = [onBase ? null : base, start, stillLanded ? landedHead : null].filter((commit) => commit !== null)
    // The same without the start, which the base may have dropped since. A merge would then bring it back.
    const inBase = base === null || onBase ? safe : [base, ...(stillLanded && landedHead ? [landedHead] : [])]
    return { checkedOut, head: owned ? branch : checkedOut, base, safe, inBase }
  })

export const countCommits = ({ root }: Repository, tip: string, without: ReadonlyArray<string>) =>
  without.includes(tip)
    ? Effect.succeed(0)
    : Effect.map(git(root, ["rev-list", "--count", "--ignore-missing", tip, "--not", ...without]), Number)

export interface Scanned {
  readonly tree: UntrustedTree
  readonly shadow: Shadow
  /** Relative to the tree. */
  readonly changed: ReadonlyArray<string>
}

const statusOfEverything = [
  "status",
  "--porcelain",
  "-z",
  "--no-renames",
  "--untracked-files=all",
  "--ignore-submodules=dirty"
]

/** The status with `skip-worktree` and `assume-unchanged` cleared from these paths, in a copy of the index. */
const statusShowing = (tree: UntrustedTree, shadow: Shadow, paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const env = { GIT_INDEX_FILE: join(shadow.folder, "unhidden-index") }
    yield* onFile(tree.gitDir, () =>
      fs.cpSync(join(tree.gitDir, "index"), env.GIT_INDEX_FILE, { dereference: true, preserveTimestamps: true })
    )
    const input = paths.map((path) => `${path}\0`).join("")
    for (const flag of ["--no-skip-worktree", "--no-assume-unchanged"]) {
      yield* shadow.git(["update-index", flag, "-z", "--stdin"], { env, input })
    }
    return yield* shadow.git(statusOfEverything, { env })
  })

/** A tree, and then every repository inside it. Git itself would enter those with their own settings. */
const scan = (
  repository: Repository,
  tree: UntrustedTree,
  config: ReadonlyArray<string>
): Effect.Effect<ReadonlyArray<Scanned>, GitError, Scope.Scope> =>
  Effect.gen(function* () {
    const shadow = yield* shadowOf(repository, tree, config)
    const [status, listing] = yield* Effect.all(
      [shadow.git(statusOfEverything), shadow.git(["ls-files", "-z", "-v", "--stage"])],
      { concurrency: 2 }
    )
    const index = fields(listing).map((entry) => ({
      tag: entry[0],
      gitlink: entry.startsWith("160000 ", 2),
      path: entry.slice(entry.indexOf("\t") + 1)
    }))
    // A file that a sparse checkout left out is absent. One that is there can have edits that git was told not to see.
    const hidden = index.flatMap(({ tag = "", path }) =>
      /[a-zS]/.test(tag) && fs.existsSync(join(tree.path, path)) ? [path] : []
    )
    const changed = fields(hidden.length === 0 ? status : yield* statusShowing(tree, shadow, hidden)).map((entry) =>
      entry.slice(3)
    )
    const inner = [
      ...index.flatMap(({ gitlink, path }) => (gitlink ? [path] : [])),
      ...changed.flatMap((path) => (path.endsWith("/") ? [path.slice(0, -1)] : []))
    ]
    const found = yield* Effect.forEach(new Set(inner), (name) =>
      Effect.gen(function* () {
        const path = join(tree.path, name)
        const inside = path.startsWith(`${tree.path}/`) && fs.existsSync(path) && fs.realpathSync.native(path) === path
        const gitDir = inside ? gitDirOf(path) : null
        if (gitDir === null) return []
        const head = yield* commitOf("/", "HEAD", foreign(gitDir))
        return yield* scan(repository, { path, gitDir, head, nested: join(tree.nested ?? "", name) }, config)
      })
    )
    return [{ tree, shadow, changed }, ...found.flat()]
  })

/** Empty when the worktree is gone. */
export const scanCheckout = (
  repository: Repository,
  checkout: Checkout,
  head: string | null,
  config: ReadonlyArray<string>
) =>
  fs.existsSync(checkout.worktree)
    ? scan(
        repository,
        { path: checkout.worktree, gitDir: adminFolder(repository, checkout), head, nested: null },
        config
      )
    : Effect.succeed([])

export const workOf = (repository: Repository, checkout: Checkout): Effect.Effect<Work, GitError> =>
  Effect.gen(function* () {
    const [{ checkedOut, head, safe }, config] = yield* Effect.all(
      [commitsOfCheckout(repository, checkout), filtersOff(repository.root)],
      { concurrency: 2 }
    )
    const [ahead, stray, trees] = yield* Effect.all(
      [
        head === null ? Effect.succeed(0) : countCommits(repository, head, safe),
        checkedOut === null
          ? Effect.succeed(0)
          : countCommits(repository, checkedOut, [...safe, ...(head ? [head] : [])]),
        scanCheckout(repository, checkout, checkedOut, config)
      ],
      { concurrency: 3 }
    )
    const uncommitted = trees.flatMap(({ tree, changed }) => changed.map((path) => join(tree.nested ?? "", path)))
    return { head, uncommitted, ahead, stray, landed: ahead === 0 && head !== null && head !== checkout.baseCommit }
  }).pipe(Effect.scoped)
