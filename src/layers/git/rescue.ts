/** Saving what a session holds under `refs/spex/`, before its worktree and git folder go. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { slug } from "../../domain/naming.ts"
import type { Checkout, Rescued } from "../../services/index.ts"
import { onFile } from "../node/disk.ts"
import { bytePath, entryAt } from "../node/tree.ts"
import { asBytes, author, commitOf, countCommits, fields, type GitOptions, git, nulList } from "./command.ts"
import { commitsOfCheckout } from "./commits.ts"
import { draftObjects, importCommit, landedRef, moduleFolders, unpublishedTips } from "./nested.ts"
import { fetchIfWhole, savedRef } from "./own-folder/collect.ts"
import { ownFolderOf } from "./own-folder/places.ts"
import { saveSideWork } from "./own-folder/side-work.ts"
import { gitDirOf, type Repository } from "./repository.ts"
import { type Scanned, scanWorktree } from "./scan.ts"
import { borrowing, foreign } from "./shadow.ts"
import { copyLfsObjects } from "./transfer.ts"
import { isBeingRemoved } from "./worktree.ts"

/** A commit of everything in the tree that git doesn't ignore, whatever state its index is in. */
const snapshot = (repository: Repository, { tree, shadow }: Scanned, head: string | null, branch: string | null) =>
  Effect.gen(function* () {
    const index = join(shadow.folder, "rescue-index")
    const inIndex = (env: GitOptions["env"]) => (args: ReadonlyArray<string>, paths?: ReadonlyArray<string>) =>
      shadow.git(args, {
        ...asBytes,
        env: { GIT_INDEX_FILE: index, ...author, ...env },
        ...(paths && { input: nulList(paths) })
      })
    const commit = (run: ReturnType<typeof inIndex>, message: string, parents: ReadonlyArray<string | null>) =>
      Effect.gen(function* () {
        const flags = [...new Set(parents)].flatMap((parent) => (parent === null ? [] : ["-p", parent]))
        const content = (yield* run(["write-tree"])).trim()
        return (yield* run(["commit-tree", "--no-gpg-sign", ...flags, "-m", message, content])).trim()
      })
    const entries = fields(yield* shadow.git(["ls-files", "-z", "-v", "--stage"], asBytes))
    const pathOf = (entry: string) => entry.slice(entry.indexOf("\t") + 1)

    // What is staged can differ from both the last commit and the file. Unmerged entries have no single version.
    const draft = yield* draftObjects(repository, tree.objects)
    const merged = entries.filter((entry) => /^. \S+ \S+ [02]\t/.test(entry))
    const withWorkersObjects = inIndex(draft.env)
    const staged = yield* withWorkersObjects(
      ["update-index", "-z", "--index-info"],
      merged.map((entry) => entry.slice(2).replace(" 2\t", " 0\t"))
    ).pipe(
      Effect.zipRight(commit(withWorkersObjects, "Staged when the session was closed", [head])),
      Effect.tap(draft.fetch),
      // The worker has deleted or forged what it staged. Its files are saved all the same.
      Effect.orElseSucceed(() => null)
    )

    const run = inIndex(borrowing([]))
    yield* onFile(index, () => fs.rmSync(index, { force: true }))
    yield* run(["read-tree", staged ?? head ?? "--empty"])
    // What a sparse checkout left out was not deleted.
    const leftOut = new Set(
      entries.filter((entry) => /^s/i.test(entry) && !entryAt(bytePath(tree.path, pathOf(entry)))).map(pathOf)
    )
    // `git add` would run `git status` inside each submodule, with the submodule's own settings.
    const paths = fields(yield* run(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]))
    const files = [...new Set([...paths, ...entries.map(pathOf)])].filter(
      (path) => !path.endsWith("/") && !leftOut.has(path)
    )
    yield* run(["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], files)
    return yield* commit(run, "Work left when the session was closed", [head, branch, staged])
  }).pipe(Effect.scoped)

/** The commits of a nested repository that neither its remotes nor the user's copy of it has. */
const unsavedTips = ({ root }: Repository, gitDir: string, name: string) =>
  Effect.gen(function* () {
    const users = gitDirOf(join(root, name))
    if (users !== null) yield* copyLfsObjects(gitDir, join(users, "lfs"))
    // A repository that the worker has wrecked has nothing left to give.
    const tips = yield* Effect.orElseSucceed(unpublishedTips(gitDir), () => [])
    return yield* Effect.filter(tips, (tip) =>
      users === null ? Effect.succeed(true) : Effect.map(commitOf("/", landedRef(tip), foreign(users)), (kept) => !kept)
    )
  })

export const rescue = (repository: Repository, checkout: Checkout, everything: boolean) =>
  Effect.gen(function* () {
    const { root } = repository
    const saved: Array<Rescued> = []
    const keep = (commit: string, nested: string | null) => {
      const ref = savedRef(checkout.id, nested === null ? "work" : slug(nested), commit)
      saved.push({ ref, nested })
      return git(root, ["update-ref", "--no-deref", ref, commit])
    }

    const { head, safe } = yield* commitsOfCheckout(repository, checkout)
    if (isBeingRemoved(repository, checkout)) {
      if (everything && head !== null) yield* keep(head, null)
      return saved
    }
    const folder = ownFolderOf(repository, checkout.worktree)
    const { here, trees } = yield* scanWorktree(repository, checkout, head)
    const [own, ...inner] = trees
    const kept = [...safe, ...(head === null ? [] : [head])]

    if (everything) {
      const isWhole =
        here.commit !== null && (folder === null || (yield* fetchIfWhole(repository, folder, here.commit)))
      const checkedOut = isWhole ? here.commit : head
      const isApart = checkedOut !== null && (yield* countCommits(root, checkedOut, kept)) > 0
      const commits = own?.changed.length
        ? [yield* snapshot(repository, own, checkedOut, head)]
        : [head, isApart ? checkedOut : null]
      for (const commit of commits.filter((one) => one !== null)) {
        kept.push(commit)
        yield* keep(commit, null)
      }
    }
    for (const ref of folder === null ? [] : yield* saveSideWork(repository, checkout, folder, kept)) {
      saved.push({ ref, nested: null })
    }

    // A session that was migrated keeps its submodules where they were.
    const modules = [here.gitDir, ...(folder === null ? [] : [folder.gitDir])].map((one) => join(one, "modules"))
    const nested = new Map([
      ...(yield* onFile(here.gitDir, () => modules.flatMap((one) => moduleFolders(one)))),
      ...inner.map(({ tree }) => [tree.gitDir, tree.nested ?? ""] as const)
    ])
    for (const [gitDir, name] of nested) {
      for (const tip of yield* unsavedTips(repository, gitDir, name)) {
        yield* keep(yield* importCommit(repository, gitDir, tip), name)
      }
    }
    for (const one of inner.filter(({ changed }) => everything && changed.length > 0)) {
      const parent = one.tree.head && (yield* importCommit(repository, one.tree.gitDir, one.tree.head))
      yield* keep(yield* snapshot(repository, one, parent, null), one.tree.nested)
    }
    return saved
  }).pipe(Effect.scoped)
