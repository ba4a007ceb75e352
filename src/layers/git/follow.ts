/**
 * Brings a checkout of the user's along. spex holds git's own index lock from before its branch moves until the files
 * have, so that nobody can commit the old files on top of the new branch. The new files and index are written aside
 * first and then renamed, so neither a full disk nor a kill can leave one of them half written.
 */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, Schedule } from "effect"
import { CheckoutBusy } from "../../domain/errors/index.ts"
import { logFailure } from "../../services/index.ts"
import { ifPresent, listFolder, nonce, onFile, readUntrusted, unless } from "../node/disk.ts"
import { bytePath, deleteTrees, entryAt } from "../node/tree.ts"
import { type Difference, differences } from "./changes.ts"
import { asBytes, fields, foldersAbove, type GitOptions, git, gitResult, nulList, readable } from "./command.ts"
import type { UserCheckout } from "./user-checkouts.ts"
import { filtersRunIn, settingsIn } from "./user-settings.ts"

/** From the commit that a checkout has to the one that it is to have. */
export interface Move {
  readonly onto: string
  readonly commit: string
}

/** This text tells spex's lock from git's, and tells whoever finds the lock what to do. */
const lockText = 'Held by spex, version 1. If no merge is running, run "spex session merge" again to finish it.\n'
const draftPrefix = "spex-index-"

export const isLockedByUs = ({ gitDir }: UserCheckout) => readUntrusted(join(gitDir, "index.lock"), 4096) === lockText

/** On a full disk the file is made and its text is not. An empty lock would look like git's own, so it must not stay. */
const createLock = (lock: string) => {
  const fd = unless(["EEXIST"], () => fs.openSync(lock, "wx"))
  if (fd === null) return false
  try {
    fs.writeFileSync(fd, lockText)
    return true
  } catch (error) {
    fs.unlinkSync(lock)
    throw error
  } finally {
    fs.closeSync(fd)
  }
}

/** Takes over a lock that a killed landing left. An editor's `git status` holds the lock for a moment, and is waited for. */
export const lockIndex = (checkout: UserCheckout) => {
  const lock = join(checkout.gitDir, "index.lock")
  return onFile(lock, () => isLockedByUs(checkout) || createLock(lock)).pipe(
    Effect.filterOrFail(
      Boolean,
      () => new CheckoutBusy({ path: checkout.path, problem: `is locked by another git command (${lock})` })
    ),
    Effect.retry({ schedule: Schedule.spaced(50), times: 40, while: ({ _tag }) => _tag === "CheckoutBusy" })
  )
}

/** A rename can't cross file systems, and a linked worktree may be on another than its git folder. */
const stagingFolder = ({ path, gitDir }: UserCheckout) =>
  entryAt(path)?.dev === entryAt(gitDir)?.dev ? join(gitDir, `${draftPrefix}files`) : join(path, ".spex-landing")

export const unlockIndex = (checkout: UserCheckout) =>
  Effect.gen(function* () {
    const { gitDir } = checkout
    const drafts = (yield* onFile(gitDir, () => listFolder(gitDir))).filter((name) => name.startsWith(draftPrefix))
    yield* deleteTrees(stagingFolder(checkout), ...drafts.map((name) => join(gitDir, name)))
    yield* onFile(gitDir, () => isLockedByUs(checkout) && fs.rmSync(join(gitDir, "index.lock")))
  })

const draftIndex = ({ gitDir }: UserCheckout) => {
  const file = join(gitDir, draftPrefix + nonce())
  const options: GitOptions = { ...asBytes, env: { GIT_INDEX_FILE: file }, config: ["submodule.recurse=false"] }
  return { file, options }
}

const isFileIn = (tree: string, path: string) =>
  entryAt(bytePath(tree, path))?.isDirectory() === false &&
  foldersAbove(path).every((folder) => entryAt(bytePath(tree, folder))?.isDirectory())

/** Moving the files needs no disk space, as even a new folder is renamed into place whole. */
const moveFiles = (staging: string, tree: string, changed: ReadonlyArray<Difference>) => {
  const removeIfEmpty = (folder: string) =>
    unless(["ENOTEMPTY", "EEXIST", "ENOENT", "ENOTDIR"], () => fs.rmdirSync(bytePath(tree, folder)))
  for (const { path } of changed.filter((one) => one.after === null || one.isGitlink !== one.wasGitlink)) {
    if (isFileIn(tree, path)) fs.unlinkSync(bytePath(tree, path))
    for (const folder of [path, ...foldersAbove(path).reverse()]) removeIfEmpty(folder)
  }
  for (const { path, after, isGitlink } of changed) {
    // Git wrote nothing for a file that a sparse checkout leaves out.
    if (after === null || entryAt(bytePath(staging, path)) === null) continue
    const missing = [...foldersAbove(path), path].find((name) => entryAt(bytePath(tree, name)) === null)
    if (isGitlink && missing === undefined) continue
    if (missing === undefined) removeIfEmpty(path)
    fs.renameSync(bytePath(staging, missing ?? path), bytePath(tree, missing ?? path))
  }
}

/** Writes the new files and index aside. Gives the step that puts these paths, and then the index, in place. */
export const stage = (checkout: UserCheckout, { onto, commit }: Move) =>
  Effect.gen(function* () {
    const { path, gitDir } = checkout
    const [index, draft, staging] = [join(gitDir, "index"), draftIndex(checkout), stagingFolder(checkout)]
    const [user] = yield* Effect.all([settingsIn(path), deleteTrees(staging)], { concurrency: 2 })
    yield* onFile(staging, () => {
      fs.mkdirSync(staging)
      // Git trusts a file's recorded time only if the index is newer, so the copy must not look newer than it is.
      ifPresent(() => fs.cpSync(index, draft.file, { preserveTimestamps: true }))
    })
    const filters = filtersRunIn(path, user).map(([name, value]) => `${name}=${value}`)
    yield* git(staging, ["read-tree", "-m", "-u", onto, commit], {
      config: [...filters, "submodule.recurse=false", "sparse.expectFilesOutsideOfPatterns=true"],
      env: { GIT_INDEX_FILE: draft.file, GIT_DIR: gitDir, GIT_WORK_TREE: staging }
    })
    return (changed: ReadonlyArray<Difference>) =>
      Effect.gen(function* () {
        yield* onFile(path, () => moveFiles(staging, path, changed))
        // A rename changes a file's recorded times. Without a refresh, the user's next git command would read each file
        // again.
        yield* gitResult(path, ["update-index", "-q", "--ignore-submodules", "--refresh"], draft.options).pipe(
          logFailure("Refreshing the checkout's index")
        )
        yield* onFile(index, () => fs.renameSync(draft.file, index))
      })
  })

/**
 * Finishes an update that was cut short, where each file may be old, new or missing. Any other file has been edited
 * since, and is left alone. Gives the files that were left alone.
 */
export const catchUp = (checkout: UserCheckout, move: Move) =>
  Effect.gen(function* () {
    const tree = checkout.path
    const changed = yield* differences(tree, move.onto, move.commit, asBytes)
    const present = yield* onFile(tree, () =>
      changed.map(({ path }) => path).filter((path) => isFileIn(tree, path) && entryAt(bytePath(tree, path))?.size)
    )
    const { options } = draftIndex(checkout)
    yield* git(tree, ["update-index", "--add", "--info-only", "-z", "--stdin"], { ...options, input: nulList(present) })
    const onDisk = new Map(
      fields(yield* git(tree, ["ls-files", "-z", "--stage"], options)).map((entry) => [
        entry.slice(entry.indexOf("\t") + 1),
        entry.split(" ")[1]
      ])
    )
    const edited = changed.filter(({ path, before, after }) => ![before, after].includes(onDisk.get(path) ?? before))
    yield* (yield* stage(checkout, move))(changed.filter((one) => !edited.includes(one)))
    return edited.map(({ path }) => readable(path))
  })
