/** Making and removing a session's worktree, with its git folder and its branch. */

import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect } from "effect"
import { BranchPrefixTaken, WorktreeForeign } from "../../domain/errors/index.ts"
import { worktreePath } from "../../domain/state-paths.ts"
import type { Checkout } from "../../services/index.ts"
import { ifPresent, makePrivateFolder, onFile } from "../node/disk.ts"
import { deleteTrees, entryAt, unlockFolder } from "../node/tree.ts"
import { commitsOf, foldersAbove, git } from "./command.ts"
import { waitingRef } from "./own-folder/collect.ts"
import { makeWorktree } from "./own-folder/create.ts"
import { writeLedger } from "./own-folder/ledger.ts"
import { placesFor } from "./own-folder/places.ts"
import type { Repository } from "./repository.ts"
import { checkoutUsing } from "./user-checkouts.ts"

/** Git keeps a branch as a file, so `a` and `a/b` can't both be branches. */
const requireFreeName = ({ root }: Repository, wanted: string) =>
  Effect.gen(function* () {
    const above = foldersAbove(wanted)
    const commits = yield* commitsOf(
      root,
      above.map((name) => `refs/heads/${name}`)
    )
    const branch = above.find((_, index) => commits[index] !== null)
    if (branch !== undefined) yield* new BranchPrefixTaken({ branch, wanted })
  })

/**
 * Makes the worktree at the session's latest commit, which for a new session is its base's. Whatever is at the path is
 * replaced.
 */
export const addWorktree = (repository: Repository, checkout: Checkout) =>
  Effect.gen(function* () {
    const { root } = repository
    const { worktree, branch, baseCommit } = checkout
    const [ref, folder] = [`refs/heads/${branch}`, placesFor(repository, worktree)]
    const [waiting = null, tip = null] = yield* commitsOf(root, [waitingRef(checkout.id), ref])
    const commit = waiting ?? tip ?? baseCommit ?? ""
    if (tip === null) {
      yield* git(root, ["update-ref", "-m", "spex: new session", ref, commit, ""]).pipe(
        Effect.tapError(() => requireFreeName(repository, branch ?? ""))
      )
      yield* writeLedger(folder, { own: [], bases: [baseCommit ?? commit] })
    }
    if (waiting === null) yield* writeLedger(folder, { placed: [commit] })
    yield* deleteTrees(worktree, closingPath(repository, checkout))
    yield* makeWorktree(repository, folder, { branch, commit })
  })

export const requireOurs = ({ stateDir }: Repository, { worktree: path, id }: Checkout) =>
  Effect.suspend(() => {
    if (path !== worktreePath(stateDir, id)) {
      return new WorktreeForeign({ path, problem: "is not where spex made this session's worktree" })
    }
    return entryAt(path)?.isDirectory() === false
      ? new WorktreeForeign({ path, problem: "has been replaced by a link or a file" })
      : Effect.void
  })

const closingPath = ({ stateDir }: Repository, { worktree }: Checkout) =>
  join(stateDir, "scratch", `closing-${basename(worktree)}`)

/**
 * Whether a removal has begun, so that the work is already saved. Anything at the worktree's path was written since, by
 * a process that is still running.
 */
export const isBeingRemoved = (repository: Repository, checkout: Checkout) =>
  fs.existsSync(closingPath(repository, checkout))

/** Says whether the branch is still there: the user has it checked out, or has moved it from `head`. */
const removeBranch = (repository: Repository, { id, branch }: Checkout, head: string | null) =>
  Effect.gen(function* () {
    const { root, commonDir } = repository
    const ref = `refs/heads/${branch}`
    const [waiting = null, tip = null] = yield* commitsOf(root, [waitingRef(id), ref])
    if (waiting !== null) yield* git(root, ["update-ref", "--no-deref", "-d", waitingRef(id)])
    if (tip === null) return false
    if (tip !== head || checkoutUsing(repository, branch ?? "") !== null) return true
    // Nothing works on the branch any more, so a lock on it was left by a kill.
    yield* onFile(commonDir, () => ifPresent(() => fs.unlinkSync(join(commonDir, `${ref}.lock`))))
    yield* git(root, ["update-ref", "--no-deref", "-d", ref, tip])
    return false
  })

/**
 * The tree is first renamed aside, in one step. A kill in the middle of deleting it where it stood would leave what
 * looks like uncommitted work.
 */
export const removeWorktree = (repository: Repository, checkout: Checkout, head: string | null) =>
  Effect.gen(function* () {
    const { worktree } = checkout
    const [aside, { gitDir, ledgerDir }] = [closingPath(repository, checkout), placesFor(repository, worktree)]
    yield* requireOurs(repository, checkout)
    yield* onFile(worktree, () => {
      makePrivateFolder(dirname(aside))
      if (fs.existsSync(aside)) return
      unlockFolder(worktree)
      if (ifPresent(() => fs.renameSync(worktree, aside)) === null) fs.mkdirSync(aside)
    })
    // The ledger goes first: without it, nothing is read from what is left of the git folder.
    yield* onFile(ledgerDir, () => ifPresent(() => fs.renameSync(ledgerDir, `${ledgerDir}.closing`)))
    yield* deleteTrees(gitDir, `${ledgerDir}.closing`)
    const isBranchKept = yield* removeBranch(repository, checkout, head)
    // A process of the user's may go on writing there. That is no reason to keep the session open.
    const isLeftOver = yield* Effect.isFailure(deleteTrees(worktree, aside))
    return { isBranchKept, leftOver: isLeftOver ? aside : null }
  })
