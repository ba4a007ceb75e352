/** The user's checkout of the branch that work lands on: finding it, and seeing whether it can follow. */
import * as fs from "node:fs"
import { dirname, join, resolve } from "node:path"
import { Effect } from "effect"
import { CheckoutBusy } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import { listPaths } from "../../domain/work.ts"
import type { Plan } from "../../services/index.ts"
import { ifPresent, listFolder, onFile, readUntrusted } from "../node/disk.ts"
import { type Difference, differences } from "./changes.ts"
import { asBytes, bytePath, fields, foldersAbove, git, readable } from "./command.ts"
import type { Repository } from "./shadow.ts"

export interface BaseCheckout {
  readonly path: string
  readonly gitDir: string
}

const line = (gitDir: string, name: string) => readUntrusted(join(gitDir, name), 8192)?.trim()

export const isOn = ({ gitDir }: BaseCheckout, branch: string) => line(gitDir, "HEAD") === `ref: refs/heads/${branch}`

const underWay = {
  MERGE_HEAD: "a merge",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
  sequencer: "a cherry-pick or revert",
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase"
}

/** A rebase or a bisection detaches HEAD, and comes back to the branch when it ends. */
const operationOn = (checkout: BaseCheckout, branch: string) => {
  const { gitDir } = checkout
  if (isOn(checkout, branch)) return Object.entries(underWay).find(([name]) => fs.existsSync(join(gitDir, name)))?.[1]
  if (line(gitDir, "BISECT_START") === branch) return "a bisection"
  const rebased = ["rebase-merge", "rebase-apply"].map((folder) => line(gitDir, `${folder}/head-name`))
  return rebased.includes(`refs/heads/${branch}`) ? "a rebase" : undefined
}

/** Workers' trees are left out: `git worktree list` would believe whatever a worker wrote in its admin folder. */
export const findCheckout = (
  { root, commonDir, stateDir }: Repository,
  branch: string,
  sessions: ReadonlyArray<string>
) =>
  Effect.gen(function* () {
    const workers = new Set(sessions.map(shortId))
    const admins = join(commonDir, "worktrees")
    const names = yield* onFile(admins, () => listFolder(admins))
    const owner = names.find((name) => workers.has(name) && branch.split("/").at(-2) === name)
    if (owner !== undefined) {
      return yield* new CheckoutBusy({ path: worktreePath(stateDir, owner), problem: `belongs to session ${owner}` })
    }
    const linked = names.flatMap((name) => {
      const gitDir = join(admins, name)
      const dotGit = workers.has(name) ? undefined : line(gitDir, "gitdir")
      return dotGit && fs.existsSync(resolve(gitDir, dotGit))
        ? [{ path: dirname(resolve(gitDir, dotGit)), gitDir }]
        : []
    })
    const all = [{ path: root, gitDir: commonDir }, ...linked]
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

export const requireNoOverlap = ({ path }: BaseCheckout, { onto, commit }: Plan) =>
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
    if (overlap.size === 0) return
    const problem = `has uncommitted files that the merge would overwrite: ${listPaths([...overlap].map(readable))}`
    yield* new CheckoutBusy({ path, problem })
  })
