/** The user's checkout of the branch that work lands on: finding it, and seeing whether it can follow. */
import * as fs from "node:fs"
import { Effect } from "effect"
import { CheckoutBusy } from "../../domain/errors/index.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import { listPaths } from "../../domain/work.ts"
import { ifPresent, onFile } from "../node/disk.ts"
import { bytePath } from "../node/tree.ts"
import { type Difference, differences } from "./changes.ts"
import { asBytes, fields, foldersAbove, git, isBare, readable } from "./command.ts"
import { lockIndex, type Move, stage } from "./follow.ts"
import type { Repository } from "./repository.ts"
import { isOn, operationOn, type UserCheckout, userCheckouts } from "./user-checkouts.ts"

export const findCheckout = (repository: Repository, branch: string) =>
  Effect.gen(function* () {
    const owner = branch.split("/").at(-2) ?? ""
    const ownersTree = worktreePath(repository.stateDir, owner)
    if (owner.length === 6 && fs.existsSync(ownersTree)) {
      return yield* new CheckoutBusy({ path: ownersTree, problem: `belongs to session ${owner}` })
    }
    const bare = yield* isBare(repository.commonDir)
    const all = yield* onFile(repository.commonDir, () => userCheckouts(repository, bare))
    for (const checkout of all) {
      const operation = operationOn(checkout, branch)
      if (operation) return yield* new CheckoutBusy({ path: checkout.path, problem: `has ${operation} in progress` })
    }
    const [found = null, second] = all.filter((checkout) => isOn(checkout, branch))
    return second ? yield* new CheckoutBusy({ path: second.path, problem: `is a second one of ${branch}` }) : found
  })

/** Untracked and ignored files that lie where the merge puts something. Git would overwrite the ignored ones. */
const inTheWay = (tree: string, changed: ReadonlyArray<Difference>) => {
  const at = (path: string) => ifPresent(() => fs.lstatSync(bytePath(tree, path)))
  const removed = new Map(changed.flatMap(({ path, after }) => (after === null ? [[path.toLowerCase(), path]] : [])))
  // Where the file system ignores case, a file that is renamed only in case is found under its new name.
  const goes = (path: string) => at(removed.get(path.toLowerCase()) ?? "")?.ino === at(path)?.ino
  const filesAt = (path: string): ReadonlyArray<string> => {
    const stats = at(path)
    if (!stats?.isDirectory()) return stats === null || goes(path) ? [] : [path]
    return fs.readdirSync(bytePath(tree, path), "latin1").flatMap((name) => filesAt(`${path}/${name}`))
  }
  return changed.flatMap(({ path, before, after, wasGitlink, isGitlink }) => {
    if (after === null || (before !== null && (isGitlink || !wasGitlink))) return []
    const blocking = foldersAbove(path).find((folder) => at(folder)?.isDirectory() === false)
    return isGitlink && at(path)?.isDirectory() ? [] : filesAt(blocking ?? path)
  })
}

export const requireNoOverlap = ({ path }: UserCheckout, { onto, commit }: Move) =>
  Effect.gen(function* () {
    const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all"]
    const [changed, edited] = yield* Effect.all(
      [differences(path, onto, commit, asBytes), git(path, status, asBytes)],
      {
        concurrency: 2
      }
    )
    const touched = new Set(changed.map((one) => one.path))
    const overlap = new Set([
      ...fields(edited).flatMap((entry) => (touched.has(entry.slice(3)) ? [entry.slice(3)] : [])),
      ...(yield* onFile(path, () => inTheWay(path, changed)))
    ])
    if (overlap.size === 0) return changed
    const problem = `has uncommitted files that the merge would overwrite: ${listPaths([...overlap].map(readable))}`
    return yield* new CheckoutBusy({ path, problem })
  })

/** Updates a checkout's files around `moveRef`, the one step that makes the move count. The caller unlocks the index. */
export const switchFiles = <E>(checkout: UserCheckout, move: Move, moveRef: Effect.Effect<unknown, E>) =>
  Effect.gen(function* () {
    yield* lockIndex(checkout)
    // The user's edits are looked for last, as writing the files can take long. An edit explains a failure best, too.
    const staged = yield* Effect.either(stage(checkout, move))
    const changed = yield* requireNoOverlap(checkout, move)
    const install = yield* staged
    yield* moveRef
    yield* install(changed)
  })
