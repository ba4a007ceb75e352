/** Gives a git folder of its own to a session that was made as a linked worktree of the user's repository. */
import * as fs from "node:fs"
import { dirname, join, relative } from "node:path"
import { Effect } from "effect"
import type { Checkout } from "../../../services/index.ts"
import { realPath } from "../../files.ts"
import { ifPresent, listFolder, onFile, readUntrusted, writeAtomic } from "../../node/disk.ts"
import { copyTree, deleteTrees } from "../../node/tree.ts"
import { commitsOf } from "../command.ts"
import { noteInstalledFiles } from "../ignored.ts"
import { guessOwnCommits } from "../provenance.ts"
import type { Repository } from "../repository.ts"
import { scanWorktree } from "../scan.ts"
import { lineIn } from "../user-checkouts.ts"
import { makeGitFolder } from "./create.ts"
import { writeLedger } from "./ledger.ts"
import { holdBorrowedObjects } from "./objects.ts"
import { linkedGitDir, type OwnFolder, ownFolderOf, placesFor } from "./places.ts"
import { writeOverrides } from "./settings.ts"

/** The state of one checkout: its index, any merge or rebase that is under way, and its submodules. */
const carried = /^([A-Z_]+|index|sharedindex\..*|rebase-(merge|apply)|sequencer|logs|modules)$/

/** A linked worktree that the user has moved out of the store is theirs. */
export const needsMigration = (repository: Repository, { worktree }: Checkout) => {
  const linked = linkedGitDir(repository, worktree)
  if (!fs.existsSync(linked)) return false
  const registered = lineIn(linked, "gitdir")
  return !registered?.startsWith("/") || dirname(registered) === worktree || !fs.existsSync(registered)
}

const copyState = (repository: Repository, checkout: Checkout, folder: OwnFolder, preparedAt: number | null) =>
  Effect.gen(function* () {
    const linked = linkedGitDir(repository, checkout.worktree)
    const [tip = null] = yield* commitsOf(repository.root, [`refs/heads/${checkout.branch}`])
    const commit = tip ?? checkout.baseCommit ?? ""
    const user = yield* makeGitFolder(repository, folder, { branch: checkout.branch, commit })
    yield* holdBorrowedObjects(repository, folder)
    yield* writeOverrides(repository, folder, user, { nameHooks: true })
    yield* writeLedger(folder, { placed: [commit], own: yield* guessOwnCommits(repository, checkout, commit) })
    yield* onFile(linked, () => {
      const patterns = readUntrusted(join(linked, "info/sparse-checkout"), 2 ** 24)
      const patternsFile = join(folder.gitDir, "info/sparse-checkout")
      if (patterns === null) fs.rmSync(patternsFile, { force: true })
      else fs.writeFileSync(patternsFile, patterns)
      for (const name of listFolder(linked).filter((entry) => carried.test(entry))) {
        fs.rmSync(join(folder.gitDir, name), { force: true })
        copyTree(join(linked, name), join(folder.gitDir, name))
      }
    })
    if (preparedAt !== null) yield* noteInstalledFiles(repository, checkout, folder, preparedAt)
  })

/**
 * The old git folder is only read until the worktree's `.git` file names the new one, so after a kill this starts again
 * or finishes. Nothing may be running in the worktree. `preparedAt` is when its `setup` ended.
 */
export const migrate = (repository: Repository, checkout: Checkout, preparedAt: number | null) =>
  Effect.gen(function* () {
    const { worktree } = checkout
    const [linked, folder] = [linkedGitDir(repository, worktree), placesFor(repository, worktree)]
    const point = (tree: string, gitDir: string) =>
      onFile(tree, () => ifPresent(() => writeAtomic(join(tree, ".git"), `gitdir: ${gitDir}\n`, 0o644)))

    if (ownFolderOf(repository, worktree) === null || !fs.existsSync(worktree)) {
      yield* copyState(repository, checkout, folder, preparedAt)
      yield* point(worktree, folder.gitDir)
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
      fs.renameSync(linked, aside)
    })
    yield* deleteTrees(aside)
  }).pipe(Effect.scoped)
