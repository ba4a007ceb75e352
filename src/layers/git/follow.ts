/**
 * Brings the base's checkout along. spex holds git's own index lock from before the branch moves until the files have,
 * so that nobody can commit the old files on top of the new branch. Git meanwhile works on a copy of the index.
 */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, Schedule } from "effect"
import { CheckoutBusy } from "../../domain/errors/index.ts"
import type { Plan } from "../../services/index.ts"
import { ifPresent, listFolder, nonce, onFile, readUntrusted, unless } from "../node/disk.ts"
import { bytePath } from "../node/tree.ts"
import { differences } from "./changes.ts"
import { asBytes, fields, foldersAbove, type GitOptions, git, gitResult, nulList, readable } from "./command.ts"
import type { UserCheckout } from "./user-checkouts.ts"

/** It tells our lock from git's, and tells whoever finds it what to do. */
const lockText = 'Held by spex, version 1. If no merge is running, run "spex session merge" again to finish it.\n'
const copyPrefix = "spex-index-"

const isOurs = (lock: string) => readUntrusted(lock, 4096) === lockText

/** Takes over a lock that a killed landing left. An editor's `git status` holds the lock for a moment, and is waited for. */
export const lockIndex = ({ path, gitDir }: UserCheckout) => {
  const lock = join(gitDir, "index.lock")
  return onFile(
    lock,
    () => isOurs(lock) || unless(["EEXIST"], () => fs.writeFileSync(lock, lockText, { flag: "wx" })) !== null
  ).pipe(
    Effect.filterOrFail(
      Boolean,
      () => new CheckoutBusy({ path, problem: `is locked by another git command (${lock})` })
    ),
    Effect.retry({ schedule: Schedule.spaced(50), times: 40 })
  )
}

export const unlockIndex = ({ gitDir }: UserCheckout) =>
  onFile(gitDir, () => {
    const ours = listFolder(gitDir).filter((name) => name.startsWith(copyPrefix))
    if (isOurs(join(gitDir, "index.lock"))) ours.push("index.lock")
    for (const name of ours) fs.rmSync(join(gitDir, name), { force: true })
  })

const spareIndex = ({ path, gitDir }: UserCheckout) => {
  const file = join(gitDir, copyPrefix + nonce())
  const options: GitOptions = { ...asBytes, env: { GIT_INDEX_FILE: file }, config: ["submodule.recurse=false"] }
  return {
    file,
    git: (args: ReadonlyArray<string>, paths?: ReadonlyArray<string>) =>
      git(path, args, paths ? { ...options, input: nulList(paths) } : options),
    refresh: gitResult(path, ["update-index", "-q", "--ignore-submodules", "--refresh"], options)
  }
}

export const copyIndex = (checkout: UserCheckout) =>
  Effect.gen(function* () {
    const index = join(checkout.gitDir, "index")
    const copy = spareIndex(checkout)
    // Git trusts a file's recorded time only if the index is newer, so the copy must not look newer than it is.
    yield* onFile(index, () => ifPresent(() => fs.cpSync(index, copy.file, { preserveTimestamps: true })))
    yield* copy.refresh
    return { ...copy, install: onFile(index, () => fs.renameSync(copy.file, index)) }
  })

/**
 * Finishes an update that was cut short, where each file may be old, new, missing or empty. A file that is none of
 * those has been edited since, and is left alone. Gives those.
 */
export const catchUp = (checkout: UserCheckout, { onto, commit }: Plan) =>
  Effect.gen(function* () {
    const tree = checkout.path
    const changed = (yield* differences(tree, onto, commit, asBytes)).filter((one) => !one.isGitlink && !one.wasGitlink)
    const at = (path: string) => ifPresent(() => fs.lstatSync(bytePath(tree, path)))
    const isFile = (path: string) =>
      at(path)?.isDirectory() === false && foldersAbove(path).every((folder) => at(folder)?.isDirectory())

    const probe = spareIndex(checkout)
    const present = yield* onFile(tree, () =>
      changed.map(({ path }) => path).filter((path) => isFile(path) && at(path)?.size)
    )
    yield* probe.git(["update-index", "--add", "--info-only", "-z", "--stdin"], present)
    const onDisk = new Map(
      fields(yield* probe.git(["ls-files", "-z", "--stage"])).map((entry) => [
        entry.slice(entry.indexOf("\t") + 1),
        entry.split(" ")[1]
      ])
    )
    const stale = changed.filter(({ path, before }) => (onDisk.get(path) ?? before) === before)
    const edited = changed.filter(({ path, before, after }) => ![before, after].includes(onDisk.get(path) ?? before))

    const index = yield* copyIndex(checkout)
    yield* index.git(["read-tree", "-m", "-i", onto, commit])
    const missing = yield* onFile(tree, () => {
      for (const { path, after } of stale.filter((one) => isFile(one.path))) {
        fs.unlinkSync(bytePath(tree, path))
        for (const folder of after === null ? foldersAbove(path).reverse() : []) {
          unless(["ENOTEMPTY", "EEXIST"], () => fs.rmdirSync(bytePath(tree, folder)))
        }
      }
      return stale.flatMap(({ path, after }) => (after !== null && at(path) === null ? [path] : []))
    })
    yield* index.git(["checkout-index", "--index", "-z", "--stdin"], missing)
    yield* index.install
    return edited.map(({ path }) => readable(path))
  })
