import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect } from "effect"
import { FileFailed, WorktreeForeign } from "../../domain/errors/index.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import type { Checkout } from "../../services/index.ts"
import { realPath, removeEmptyFolders } from "../files.ts"
import { ifPresent, makePrivateFolder, onFile, readUntrusted, unless } from "../node/disk.ts"
import { git } from "./command.ts"
import { gitDirOf, type Repository } from "./shadow.ts"
import { adminFolder } from "./work.ts"

const refFolder = ({ commonDir }: Repository, under: string, { branch }: Checkout) =>
  join(commonDir, under, "heads", dirname(branch ?? ""))

/** Keeps `git gc` from pruning the branch's folder in the middle of a turn. Git ignores a name that ends in `.lock`. */
const keeper = "spex-keep.lock"

/** Git's own mark for a worktree that it is still filling, which a kill can leave behind. */
const unfinished = /^initializing\s*$/

export const addWorktree = (repository: Repository, checkout: Checkout) =>
  Effect.gen(function* () {
    const { worktree, branch, baseCommit } = checkout
    const admin = adminFolder(repository, checkout)
    if (fs.existsSync(admin)) return yield* new FileFailed({ path: admin, detail: "another worktree has that name" })
    yield* onFile(worktree, () => makePrivateFolder(dirname(worktree)))
    yield* git(repository.root, [
      "worktree",
      "add",
      "--quiet",
      "--no-track",
      "-b",
      branch ?? "",
      worktree,
      baseCommit ?? ""
    ])
  })

export const commitAccess = (repository: Repository, checkout: Checkout) =>
  onFile(repository.commonDir, () => {
    const refs = refFolder(repository, "refs", checkout)
    const logs = refFolder(repository, "logs/refs", checkout)
    for (const folder of [refs, logs]) fs.mkdirSync(folder, { recursive: true })
    const admin = realPath(adminFolder(repository, checkout))
    for (const file of [join(refs, keeper), join(admin, "config.worktree")]) {
      unless(["EEXIST"], () => fs.writeFileSync(file, "", { flag: "wx" }))
    }
    return {
      writable: [join(repository.commonDir, "objects"), admin, refs, logs].map(realPath),
      sealed: ["commondir", "gitdir", "config.worktree"].map((name) => join(admin, name))
    }
  })

const whyForeign = (repository: Repository, checkout: Checkout) => {
  const { worktree, id } = checkout
  if (worktree !== worktreePath(repository.stateDir, id)) return "is not where spex made this session's worktree"
  const admin = adminFolder(repository, checkout)
  const lock = readUntrusted(join(admin, "locked"), 4096)
  if (lock !== null && !unfinished.test(lock)) return "is locked"
  const stats = fs.lstatSync(worktree, { throwIfNoEntry: false })
  if (stats === undefined) {
    const registered = readUntrusted(join(admin, "gitdir"), 8192)?.trim() ?? ""
    return registered.startsWith("/") && fs.existsSync(registered) ? `was moved to ${dirname(registered)}` : null
  }
  if (!stats.isDirectory()) return "has been replaced by a link or a file"
  const gitDir = gitDirOf(worktree)
  const neverFilled = fs.readdirSync(worktree).length === 0
  return neverFilled || (gitDir !== null && realPath(gitDir) === realPath(admin))
    ? null
    : "is not a worktree of this repository"
}

export const requireOurs = (repository: Repository, checkout: Checkout) =>
  Effect.flatMap(
    onFile(checkout.worktree, () => whyForeign(repository, checkout)),
    (problem) => (problem === null ? Effect.void : new WorktreeForeign({ path: checkout.worktree, problem }))
  )

/** Folders without write permission, as in a Go module cache, would stop a recursive delete. */
export const deleteTree = (path: string) => {
  const unlock = (folder: string) => {
    fs.chmodSync(folder, 0o700)
    for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
      if (entry.isDirectory()) unlock(join(folder, entry.name))
    }
  }
  try {
    fs.rmSync(path, { recursive: true, force: true })
  } catch {
    unlock(path)
    fs.rmSync(path, { recursive: true, force: true })
  }
}

/**
 * The tree is first renamed aside, in one step. A kill in the middle of deleting it where it stood would leave what
 * looks like uncommitted work.
 */
export const removeWorktree = (repository: Repository, checkout: Checkout, head: string | null) =>
  Effect.gen(function* () {
    const { root, stateDir } = repository
    const { worktree, branch } = checkout
    yield* requireOurs(repository, checkout)
    const aside = join(stateDir, "scratch", `closing-${basename(worktree)}`)
    const admin = adminFolder(repository, checkout)
    const moved = yield* onFile(worktree, () => {
      if (!fs.existsSync(worktree)) return false
      makePrivateFolder(dirname(aside))
      deleteTree(aside)
      fs.renameSync(worktree, aside)
      return true
    })
    if (readUntrusted(join(admin, "gitdir"), 8192)) {
      yield* git(root, ["worktree", "remove", "--force", "--force", worktree]).pipe(
        Effect.tapError(() => onFile(worktree, () => moved && fs.renameSync(aside, worktree)))
      )
    }
    yield* onFile(aside, () => [aside, admin].forEach(deleteTree))

    const refs = refFolder(repository, "refs", checkout)
    // Nothing works on the branch any more, so a lock on it was left by a kill.
    yield* onFile(refs, () => {
      for (const name of [keeper, `${basename(branch ?? "")}.lock`]) ifPresent(() => fs.unlinkSync(join(refs, name)))
    })
    // Without --no-deref, a worker that made its branch a symbolic ref would have another branch deleted.
    if (head !== null) yield* git(root, ["update-ref", "--no-deref", "-d", `refs/heads/${branch}`, head])
    yield* onFile(refs, () => {
      for (const under of ["refs", "logs/refs"]) {
        // The prefix's own folder stays: another launch may be making its branch in it.
        removeEmptyFolders(refFolder(repository, under, checkout), dirname(refFolder(repository, under, checkout)))
      }
    })
  })
