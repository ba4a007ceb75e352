import { join } from "node:path"
import { Effect } from "effect"
import { shortId, slug } from "../../domain/naming.ts"
import type { Checkout, Rescued } from "../../services/index.ts"
import { onFile } from "../node/disk.ts"
import { commitOf, fields, git } from "./command.ts"
import { importCommit, landedRef, moduleFolders, ownObjects, unpublishedTips } from "./nested.ts"
import { filtersOff, foreign, gitDirOf, type Repository } from "./shadow.ts"
import { adminFolder, commitsOfCheckout, type Scanned, scanCheckout } from "./work.ts"

/** A commit that only spex uses must not fail for want of a configured name. */
export const author = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "spex"],
    [`GIT_${role}_EMAIL`, "spex@localhost"]
  ])
)

/** A commit of everything in the tree that git doesn't ignore, whatever state its index is in. */
const snapshot = ({ shadow }: Scanned, head: string | null, branch: string | null) =>
  Effect.gen(function* () {
    const index = join(shadow.folder, "rescue-index")
    const own = { env: { GIT_INDEX_FILE: index }, encoding: "latin1" } as const
    const commit = (message: string, parents: ReadonlyArray<string | null>) =>
      Effect.gen(function* () {
        const content = (yield* shadow.git(["write-tree"], own)).trim()
        const flags = [...new Set(parents)].flatMap((parent) => (parent === null ? [] : ["-p", parent]))
        return (yield* shadow.git(["commit-tree", "--no-gpg-sign", ...flags, "-m", message, content], {
          env: author
        })).trim()
      })

    // What is staged can differ from both the last commit and the file. Unmerged entries have no single version.
    const entries = fields(yield* shadow.git(["ls-files", "-z", "--stage"], { encoding: "latin1" }))
    const merged = entries
      .filter((entry) => /^\S+ \S+ [02]\t/.test(entry))
      .map((entry) => entry.replace(" 2\t", " 0\t"))
    yield* shadow.git(["update-index", "-z", "--index-info"], {
      ...own,
      input: merged.map((entry) => `${entry}\0`).join("")
    })
    const staged = yield* commit("Staged when the session was closed", [head])

    // `git add` would run `git status` inside each submodule, with the submodule's own settings.
    const paths = fields(yield* shadow.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"], own))
    const files = paths.filter((path) => !path.endsWith("/")).map((path) => `${path}\0`)
    yield* shadow.git(["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], {
      ...own,
      input: files.join("")
    })
    return yield* commit("Work left when the session was closed", [head, branch, staged])
  })

export const rescue = (repository: Repository, checkout: Checkout, everything: boolean) =>
  Effect.gen(function* () {
    const { root } = repository
    const saved: Array<Rescued> = []
    /** The commit is in the name, so a second rescue never replaces the first. */
    const keep = (commit: string, nested: string | null) => {
      const ref = `refs/spex/${shortId(checkout.id)}/${nested === null ? "work" : slug(nested)}-${commit.slice(0, 8)}`
      saved.push({ ref, nested })
      return git(root, ["update-ref", "--no-deref", ref, commit])
    }

    const { checkedOut, head } = yield* commitsOfCheckout(repository, checkout)
    const trees = yield* scanCheckout(repository, checkout, checkedOut, yield* filtersOff(root))
    const modules = join(adminFolder(repository, checkout), "modules")
    const nested = new Map([
      ...(yield* onFile(modules, () => moduleFolders(modules))),
      ...trees.flatMap(({ tree }) => (tree.nested === null ? [] : [[tree.gitDir, tree.nested] as const]))
    ])
    for (const [gitDir, name] of nested) {
      const users = gitDirOf(join(root, name))
      const tips = yield* Effect.filter(yield* unpublishedTips(gitDir), (tip) =>
        users === null
          ? Effect.succeed(true)
          : Effect.map(commitOf("/", landedRef(tip), foreign(users)), (kept) => kept === null)
      )
      for (const tip of tips) yield* keep(yield* importCommit(repository, gitDir, tip), name)
    }
    if (!everything) return saved

    const [own, ...inner] = trees
    for (const one of inner.filter(({ changed }) => changed.length > 0)) {
      const parent = one.tree.head && (yield* importCommit(repository, one.tree.gitDir, one.tree.head))
      const commit = yield* snapshot(one, parent, null)
      yield* ownObjects(repository, one.shadow, commit, parent)
      yield* keep(commit, one.tree.nested)
    }
    const commits = own?.changed.length ? [yield* snapshot(own, checkedOut, head)] : new Set([head, checkedOut])
    for (const commit of commits) if (commit !== null) yield* keep(commit, null)
    return saved
  }).pipe(Effect.scoped)
