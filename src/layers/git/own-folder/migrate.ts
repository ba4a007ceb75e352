/**
 * The one way in which the git folder of an earlier release's session becomes today's. In 0.1 the session was a linked
 * worktree of the user's repository. In 0.2 it had a git folder of its own, with no linked worktree inside.
 */

import * as fs from "node:fs"
import { basename, dirname, join, relative } from "node:path"
import { Effect } from "effect"
import type { Checkout } from "../../../services/index.ts"
import { realPath } from "../../files.ts"
import { ifPresent, listFolder, onFile, readUntrusted, unless, writeAtomic } from "../../node/disk.ts"
import { copyTree, deleteTrees, unlockFolder } from "../../node/tree.ts"
import { commitsOf } from "../command.ts"
import { noteInstalledFiles } from "../ignored.ts"
import { guessOwnCommits } from "../provenance.ts"
import type { Repository } from "../repository.ts"
import { gitDirOf } from "../repository.ts"
import { scanWorktree } from "../scan.ts"
import { lineIn } from "../user-checkouts.ts"
import { settingsIn } from "../user-settings.ts"
import { makeSettingsFolder, sandboxSettingsFolder } from "./access.ts"
import { bareHead, linkFiles, makeGitFolder, writeFiles } from "./create.ts"
import { adoptInstalledHooks } from "./hooks.ts"
import { writeLedger } from "./ledger.ts"
import { holdBorrowedObjects } from "./objects.ts"
import type { OwnFolder } from "./places.ts"
import { layoutFile, linkedGitDir, markLayout, ownFolderOf, placesFor, replaceEntry, writeEntry } from "./places.ts"
import { formatConfig, writeOverrides } from "./settings.ts"
import { notToolState } from "./tool-state.ts"

/** The state of one checkout: its index, and any merge or rebase that is under way. */
const checkoutState = /^([A-Z_]+|index|sharedindex\..*|rebase-(merge|apply)|sequencer)$/

/** A linked worktree that the user has moved out of the store is theirs. */
const isLinkedToUsers = (repository: Repository, worktree: string) => {
  const linked = linkedGitDir(repository, worktree)
  if (!fs.existsSync(linked)) return false
  const registered = lineIn(linked, "gitdir")
  return !registered?.startsWith("/") || dirname(registered) === worktree || !fs.existsSync(registered)
}

const hasFirstLayout = (repository: Repository, worktree: string) => {
  const folder = ownFolderOf(repository, worktree)
  return folder !== null && !fs.existsSync(layoutFile(folder))
}

export const needsMigration = (repository: Repository, { worktree }: Checkout) =>
  isLinkedToUsers(repository, worktree) || hasFirstLayout(repository, worktree)

const point = (tree: string, gitDir: string) =>
  onFile(tree, () => ifPresent(() => writeAtomic(join(tree, ".git"), `gitdir: ${gitDir}\n`, 0o644)))

/**
 * Builds the worktree's folder from the checkout's state in `old`. Submodules stay in the repository's `modules`, as
 * their settings may hold paths relative to it.
 */
const makeHeadDir = (folder: OwnFolder, old: string) =>
  replaceEntry(folder, "worktrees", (draft) => {
    const headDir = join(draft, basename(folder.headDir))
    const [patterns, reflog] = ["info/sparse-checkout", "logs/HEAD"].map((name) =>
      readUntrusted(join(old, name), 2 ** 24)
    )
    writeFiles(headDir, {
      ...linkFiles(folder),
      ...(patterns && { "info/sparse-checkout": patterns }),
      ...(reflog && { "logs/HEAD": reflog })
    })
    for (const name of listFolder(old).filter((entry) => checkoutState.test(entry))) {
      copyTree(join(old, name), join(headDir, name))
    }
    for (const name of listFolder(folder.gitDir).filter((entry) => entry === "modules" || !notToolState.test(entry))) {
      unless(["EEXIST"], () => fs.symlinkSync(join(folder.gitDir, name), join(headDir, name)))
    }
  })

const copyFromUsers = (repository: Repository, checkout: Checkout, folder: OwnFolder, preparedAt: number | null) =>
  Effect.gen(function* () {
    const linked = linkedGitDir(repository, checkout.worktree)
    const [tip = null] = yield* commitsOf(repository.root, [`refs/heads/${checkout.branch}`])
    const commit = tip ?? checkout.baseCommit ?? ""
    const user = yield* makeGitFolder(repository, folder, { branch: checkout.branch, commit })
    yield* holdBorrowedObjects(repository, folder)
    yield* adoptInstalledHooks(repository, folder)
    yield* writeOverrides(repository, folder, user, { nameHooks: true })
    yield* writeLedger(folder, { placed: [commit], own: yield* guessOwnCommits(repository, checkout, commit) })
    yield* onFile(linked, () => copyTree(join(linked, "modules"), join(folder.gitDir, "modules")))
    yield* makeHeadDir(folder, linked)
    if (preparedAt !== null) yield* noteInstalledFiles(repository, checkout, folder, preparedAt)
  })

const leaveUsersRepository = (repository: Repository, checkout: Checkout, preparedAt: number | null) =>
  Effect.gen(function* () {
    const { worktree } = checkout
    const [linked, folder] = [linkedGitDir(repository, worktree), placesFor(repository, worktree)]
    if (ownFolderOf(repository, worktree) === null || !fs.existsSync(worktree)) {
      yield* copyFromUsers(repository, checkout, folder, preparedAt)
      yield* point(worktree, folder.headDir)
    }
    for (const { tree } of (yield* scanWorktree(repository, checkout)).trees) {
      const below = relative(realPath(linked), realPath(tree.gitDir))
      if (below.startsWith("modules/")) yield* point(tree.path, join(folder.gitDir, below))
    }

    // The old git folder is moved aside in one step, so that half of it is never taken for the whole.
    const aside = join(folder.ledgerDir, "linked")
    yield* deleteTrees(aside)
    yield* onFile(linked, () => {
      fs.rmSync(join(repository.commonDir, "refs/heads", dirname(checkout.branch ?? ""), "spex-keep.lock"), {
        force: true
      })
      unlockFolder(linked)
      fs.renameSync(linked, aside)
    })
    yield* deleteTrees(aside)
  }).pipe(Effect.scoped)

const addLinkedWorktree = (repository: Repository, folder: OwnFolder) =>
  Effect.gen(function* () {
    const { worktree, gitDir, headDir } = folder
    yield* onFile(gitDir, () => fs.mkdirSync(gitDir, { recursive: true }))
    if (gitDirOf(worktree) !== headDir) {
      yield* makeHeadDir(folder, gitDir)
      yield* point(worktree, headDir)
    }
    const format = formatConfig(yield* settingsIn(repository.root))
    // The file may have settings that `setup` added.
    const settings = readUntrusted(join(gitDir, "config"), 2 ** 20) ?? ""
    yield* writeEntry(folder, "config", settings.replace(/^\tbare = "?false"?$/m, "\tbare = true"))
    yield* replaceEntry(folder, sandboxSettingsFolder, (draft) => makeSettingsFolder(draft, format))
    yield* onFile(gitDir, () => markLayout(folder))
    yield* writeEntry(folder, "HEAD", bareHead)
    for (const name of listFolder(gitDir).filter((entry) => entry !== "HEAD" && checkoutState.test(entry))) {
      yield* replaceEntry(folder, name, () => {})
    }
  })

/**
 * The old state is only read until the worktree's `.git` file names the new, so after a kill this starts again or
 * finishes. Nothing may be running in the worktree. `preparedAt` is when its `setup` ended.
 */
export const migrate = (repository: Repository, checkout: Checkout, preparedAt: number | null) =>
  Effect.gen(function* () {
    const { worktree } = checkout
    if (isLinkedToUsers(repository, worktree)) yield* leaveUsersRepository(repository, checkout, preparedAt)
    if (hasFirstLayout(repository, worktree)) yield* addLinkedWorktree(repository, placesFor(repository, worktree))
  })
