import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect } from "effect"
import { GitFailed } from "../../domain/errors/index.ts"
import type { Checkout, GitError } from "../../services/index.ts"
import { onFile } from "../node/disk.ts"
import { gitlinkMode } from "./changes.ts"
import { commitOf, fields, git, gitLine } from "./command.ts"
import { landedRef, unpublishedTips } from "./nested.ts"
import { gitFolderOf } from "./own-folder/places.ts"
import { configText, hooksPathFor, workerOverrides } from "./own-folder/settings.ts"
import { gitDirOf, type Repository } from "./repository.ts"
import { copyLfsObjects, fetchCommits } from "./transfer.ts"
import { settingsIn } from "./user-settings.ts"

const gitlinksAt = (cwd: string, commit: string) =>
  Effect.map(git(cwd, ["ls-tree", "-r", "-z", commit]), (out) =>
    fields(out).flatMap((entry) => {
      const [, id, path] = entry.startsWith(gitlinkMode) ? (/ (\w+)\t(.*)$/s.exec(entry) ?? []) : []
      return id === undefined || path === undefined ? [] : [{ id, path }]
    })
  )

/** Where a worker's commits for a submodule may be. The second outlasts a worktree that was deleted by hand. */
const workerStores = (repository: Repository, work: Checkout | null, path: string) =>
  work === null
    ? []
    : [gitDirOf(join(work.worktree, path)), join(gitFolderOf(repository, work.worktree), "modules", path)].filter(
        (store): store is string => store !== null && fs.existsSync(store)
      )

/** Says whether the repository has the commit now. */
const obtain = (repository: Repository, path: string, commit: string, stores: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const into = { path, gitDir: gitDirOf(path) ?? "" }
    for (const store of stores.filter((one) => one !== repository.commonDir)) {
      yield* copyLfsObjects(store, join(into.gitDir, "lfs"))
    }
    if ((yield* commitOf(path, commit)) !== null) return true
    return yield* Effect.exists(stores, (store) =>
      Effect.isSuccess(fetchCommits(repository, into, [join(store, "objects")], [commit]))
    )
  })

/** By path, the submodules that `.gitmodules` declares and does not opt out of. */
const declaredIn = (tree: string) =>
  Effect.map(git(tree, ["config", "-z", "--file", ".gitmodules", "--list"]), (out) => {
    const settings = new Map(fields(out).map((entry) => entry.split("\n", 2) as [string, string]))
    const wanted = [...settings].filter(
      ([key]) => key.endsWith(".path") && settings.get(key.replace(/path$/, "update")) !== "none"
    )
    return new Set(wanted.map(([, path]) => path))
  })

/** `--init` would write to the settings that all checkouts share. With no remote, a relative URL starts at `home`. */
const cloneFromRemote = (parent: string, home: string, path: string) =>
  Effect.gen(function* () {
    const remote = yield* gitLine(parent, ["config", "--get-regexp", "^remote\\..*\\.url$"])
    const config = ["submodule.active=.", ...(remote === null ? [`remote.origin.url=${home}`] : [])]
    yield* git(parent, ["submodule", "update", "--no-fetch", "--", `:(literal)${path}`], { config })
  }).pipe(
    // The clone is enough: a commit that its remote lacks may be found elsewhere.
    Effect.catchIf(
      () => gitDirOf(join(parent, path)) !== null,
      () => Effect.void
    )
  )

/** Gives a fresh clone the settings and hooks of the user's copy, and sight of the commits that their copy gets later. */
const shareSettings = (usersTree: string, usersGitDir: string, tree: string, gitDir: string) =>
  Effect.flatMap(settingsIn(usersTree), (user) =>
    onFile(gitDir, () => {
      const settings = configText([
        ["include.path", join(usersGitDir, "config")],
        ...workerOverrides(usersTree, usersGitDir, user),
        ["core.hooksPath", hooksPathFor(usersTree, usersGitDir, tree, user)]
      ])
      fs.appendFileSync(join(gitDir, "config"), settings)
      fs.appendFileSync(join(gitDir, "objects/info/alternates"), `${join(usersGitDir, "objects")}\n`)
    })
  )

/**
 * Clones each submodule from the main checkout's copy where there is one. That needs no network, and has the commits
 * that landed but were never pushed. Each git folder lies in the tree's own, which a worker may write.
 */
export const initialiseSubmodules = (
  repository: Repository,
  top: string,
  work: Checkout | null,
  under = ""
): Effect.Effect<void, GitError> =>
  Effect.gen(function* () {
    const parent = join(top, under)
    if (!fs.existsSync(join(parent, ".gitmodules"))) return
    const declared = yield* declaredIn(parent)
    for (const { id, path } of (yield* gitlinksAt(parent, "HEAD")).filter((link) => declared.has(link.path))) {
      const nested = join(under, path)
      const [tree, store] = [join(top, nested), join(gitDirOf(parent) ?? "", "modules", path)]
      const users = gitDirOf(join(repository.root, nested))
      const workers = workerStores(repository, work, nested)
      yield* onFile(store, () => fs.mkdirSync(dirname(store), { recursive: true }))
      if (users !== null) {
        const clone = ["clone", "--quiet", "--no-checkout", "--no-hardlinks", "--origin=origin"]
        yield* git(parent, [...clone, `--separate-git-dir=${store}`, "--", users, tree], {
          config: ["protocol.file.allow=always"]
        })
        yield* git(tree, ["config", "--remove-section", "remote.origin"])
        yield* shareSettings(join(repository.root, nested), users, tree, store)
      } else if (workers.length > 0) {
        yield* git(parent, ["init", "--quiet", `--separate-git-dir=${store}`, "--", tree])
      } else {
        yield* cloneFromRemote(parent, join(repository.root, under), path)
        // The user has switched this submodule off.
        if (gitDirOf(tree) === null) continue
      }
      if (!(yield* obtain(repository, tree, id, [...workers, repository.commonDir]))) {
        yield* git(tree, ["fetch", "--quiet", "--no-recurse-submodules", "origin", id]).pipe(
          Effect.mapError(
            ({ detail }) => new GitFailed({ command: "fetch", detail: `submodule ${nested} needs ${id}: ${detail}` })
          )
        )
      }
      if (users === null) yield* git(tree, ["config", "commit.gpgSign", "false"])
      yield* git(tree, ["checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", id])
      // The commits that the clone starts with are kept elsewhere, so closing the session need not rescue them.
      for (const tip of yield* unpublishedTips(gitDirOf(tree) ?? store)) {
        yield* git(tree, ["update-ref", `refs/remotes/spex/${tip}`, tip])
      }
      yield* initialiseSubmodules(repository, top, work, nested)
    }
  })

/** Gives the submodules under `top` the commits that `commit` needs. A ref keeps `git gc` from taking them. */
export const shareSubmoduleCommits = (
  repository: Repository,
  top: string,
  work: Checkout,
  commit: string,
  how: { readonly withRef: boolean },
  under = ""
): Effect.Effect<void, GitError> =>
  Effect.gen(function* () {
    for (const { id, path } of yield* gitlinksAt(join(top, under), commit)) {
      const nested = join(under, path)
      const tree = join(top, nested)
      if (gitDirOf(tree) === null || (yield* commitOf(tree, "HEAD")) === id) continue
      if (!(yield* obtain(repository, tree, id, workerStores(repository, work, nested)))) continue
      if (how.withRef) yield* git(tree, ["update-ref", landedRef(id), id])
      yield* shareSubmoduleCommits(repository, top, work, id, how, nested)
    }
  })

/**
 * Brings out the submodule commits that a session's branch needs. The session's git folder keeps them too, until they
 * land or are rescued.
 */
export const shareSubmoduleWork = (repository: Repository, work: Checkout, commit: string) =>
  fs.existsSync(join(repository.root, ".gitmodules"))
    ? shareSubmoduleCommits(repository, repository.root, work, commit, { withRef: false })
    : Effect.void
