/** The user's own checkouts of the repository, and what git is in the middle of in a checkout. */
import * as fs from "node:fs"
import { dirname, join, resolve } from "node:path"
import { listFolder, readUntrusted } from "../node/disk.ts"
import { entryAt } from "../node/tree.ts"
import type { Repository } from "./repository.ts"

export interface UserCheckout {
  readonly path: string
  readonly gitDir: string
}

export const lineIn = (gitDir: string, name: string) => readUntrusted(join(gitDir, name), 8192)?.trim()

/** The linked worktrees that git has on record. */
export const linkedWorktrees = (commonDir: string): ReadonlyArray<UserCheckout> =>
  listFolder(join(commonDir, "worktrees")).flatMap((name) => {
    const gitDir = join(commonDir, "worktrees", name)
    const dotGit = lineIn(gitDir, "gitdir")
    return dotGit && fs.existsSync(resolve(gitDir, dotGit)) ? [{ path: dirname(resolve(gitDir, dotGit)), gitDir }] : []
  })

/** A bare repository has a HEAD, but no checkout goes with it. */
export const userCheckouts = ({ root, commonDir, stateDir }: Repository, isBare: boolean) => [
  ...(isBare ? [] : [{ path: root, gitDir: commonDir }]),
  ...linkedWorktrees(commonDir).filter(({ path }) => !path.startsWith(`${stateDir}/`))
]

export const isOn = ({ gitDir }: UserCheckout, branch: string) => lineIn(gitDir, "HEAD") === `ref: refs/heads/${branch}`

const operations = {
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase",
  MERGE_HEAD: "a merge",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
  sequencer: "a cherry-pick or revert"
}

export const operationIn = (gitDir: string) =>
  Object.entries(operations).find(([name]) => entryAt(join(gitDir, name)) !== null)?.[1] ?? null

export const branchesBeingRebased = (gitDir: string) =>
  ["rebase-merge", "rebase-apply"].flatMap((folder) => lineIn(gitDir, `${folder}/head-name`) ?? [])

/** A rebase or a bisection detaches HEAD, and comes back to the branch when it ends. */
export const operationOn = (checkout: UserCheckout, branch: string) => {
  const { gitDir } = checkout
  if (isOn(checkout, branch)) return operationIn(gitDir)
  if (lineIn(gitDir, "BISECT_START") === branch) return "a bisection"
  return branchesBeingRebased(gitDir).includes(`refs/heads/${branch}`) ? "a rebase" : null
}

/** The checkout of the user's that would be left broken if this branch moved or went. */
export const checkoutUsing = (repository: Repository, branch: string) =>
  userCheckouts(repository, false).find((one) => isOn(one, branch) || operationOn(one, branch) !== null) ?? null
