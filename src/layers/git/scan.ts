/** The uncommitted files of a worktree, and of every repository inside it. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, type Scope } from "effect"
import type { Checkout, GitError } from "../../services/index.ts"
import { onFile } from "../node/disk.ts"
import { isMountPoint } from "../node/mount-points.ts"
import { commitOf, fields, nulList } from "./command.ts"
import { checkedOutIn } from "./commits.ts"
import { gitDirOf, type Repository } from "./repository.ts"
import { foreign, type Shadow, shadowOf, type UntrustedTree } from "./shadow.ts"
import { settingsIn, type UserSettings } from "./user-settings.ts"

export interface Scanned {
  readonly tree: UntrustedTree
  readonly shadow: Shadow
  /** Relative to the tree. */
  readonly changed: ReadonlyArray<string>
}

const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"]

const readIndex = (shadow: Shadow) =>
  Effect.all([shadow.git(status), shadow.git(["ls-files", "-z", "-v", "--stage"])], { concurrency: 2 })

/** A worker can break its index, and then its files are compared with the commit alone. */
const withFreshIndex = (tree: UntrustedTree, shadow: Shadow) =>
  onFile(shadow.index, () => fs.rmSync(shadow.index, { force: true })).pipe(
    Effect.zipRight(shadow.git(["read-tree", tree.head ?? "--empty"])),
    Effect.zipRight(readIndex(shadow))
  )

/** The status with `skip-worktree` and `assume-unchanged` cleared from these paths. */
const statusShowing = (shadow: Shadow, paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    for (const flag of ["--no-skip-worktree", "--no-assume-unchanged"]) {
      yield* shadow.git(["update-index", flag, "-z", "--stdin"], { input: nulList(paths) })
    }
    return yield* shadow.git(status)
  })

/**
 * Scans a tree, and then every repository inside it. Git itself would enter those repositories with the worker's
 * settings.
 */
const scan = (
  repository: Repository,
  tree: UntrustedTree,
  user: UserSettings
): Effect.Effect<ReadonlyArray<Scanned>, GitError, Scope.Scope> =>
  Effect.gen(function* () {
    const shadow = yield* shadowOf(repository, tree, user)
    const [changes, listing] = yield* fs.existsSync(shadow.index)
      ? Effect.orElse(readIndex(shadow), () => withFreshIndex(tree, shadow))
      : withFreshIndex(tree, shadow)
    const index = fields(listing).map((entry) => ({
      tag: entry[0],
      gitlink: entry.startsWith("160000 ", 2),
      path: entry.slice(entry.indexOf("\t") + 1)
    }))
    // A file that a sparse checkout left out is absent. One that is there can have edits that git was told not to see.
    const hidden = index.flatMap(({ tag = "", path }) =>
      /[a-zS]/.test(tag) && fs.existsSync(join(tree.path, path)) ? [path] : []
    )
    const changed = fields(hidden.length === 0 ? changes : yield* statusShowing(shadow, hidden))
      // While a sandboxed command runs, files stand in for the agent's settings that the tree doesn't have.
      .filter((entry) => !(/^\?\? (.*\/)?\./s.test(entry) && isMountPoint(join(tree.path, entry.slice(3)))))
      .map((entry) => entry.slice(3))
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
        const head = yield* Effect.orElseSucceed(commitOf("/", "HEAD", foreign(gitDir)), () => null)
        const nested = join(tree.nested ?? "", name)
        return yield* scan(repository, { path, gitDir, head, objects: [join(gitDir, "objects")], nested }, user)
      })
    )
    return [{ tree, shadow, changed }, ...found.flat()]
  })

/** `trees` is empty when the worktree is gone. If its own commit can't be read, its files are compared with `lastKnown`. */
export const scanWorktree = (
  repository: Repository,
  { worktree: path }: Pick<Checkout, "worktree">,
  lastKnown: string | null = null
) =>
  Effect.gen(function* () {
    const [here, user] = yield* Effect.all([checkedOutIn(repository, path), settingsIn(repository.root)], {
      concurrency: 2
    })
    if (!fs.existsSync(path)) return { here, trees: [] }
    const tree = { path, gitDir: here.gitDir, head: here.commit ?? lastKnown, objects: here.objects, nested: null }
    const trees = yield* Effect.catchIf(
      scan(repository, tree, user),
      () => here.objects.length > 0 && lastKnown !== null,
      () => scan(repository, { ...tree, head: lastKnown, objects: [] }, user)
    )
    return { here, trees }
  })
