/** Where a worktree's own git folder is, and the only two ways in which spex writes there. */

import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect } from "effect"
import { worktreesFolder } from "../../../domain/state-paths.ts"
import { logFailure } from "../../../services/index.ts"
import { realPath } from "../../files.ts"
import { nonce, onFile, withOpen, writeAtomic } from "../../node/disk.ts"
import { deleteTrees, entryAt, unlockFolder } from "../../node/tree.ts"
import { gitDirOf, type Repository } from "../repository.ts"

export interface OwnFolder {
  readonly worktree: string
  /** A bare repository with the session's refs and objects. The worker can write all of it but what `accessTo` seals. */
  readonly gitDir: string
  /**
   * The worktree's HEAD, index and operations under way. It is a linked worktree's folder inside `gitDir`, so that hooks
   * and tools take the session for one. Until a session of spex 0.2 is migrated, it is `gitDir` itself.
   */
  readonly headDir: string
  /** What spex knows and lends. The worker can only read this folder. */
  readonly ledgerDir: string
}

export const gitDirsFolder = (commonDir: string) => join(commonDir, "spex")

export const ledgersFolder = (commonDir: string) => join(commonDir, "spex-ledgers")

export const placesFor = ({ commonDir }: Repository, worktree: string): OwnFolder => {
  const name = basename(worktree)
  const gitDir = join(gitDirsFolder(commonDir), name)
  return { worktree, gitDir, headDir: join(gitDir, "worktrees", name), ledgerDir: join(ledgersFolder(commonDir), name) }
}

/** Holds the version of the git folder's layout. Version 1, in which the folder was the worktree's own, had no such file. */
export const layoutFile = ({ ledgerDir }: OwnFolder) => join(ledgerDir, "layout")

export const markLayout = (folder: OwnFolder) => writeAtomic(layoutFile(folder), "2\n", 0o644)

/** Where git would keep the worktree's HEAD and index if it were a linked one, as it is until it has been migrated. */
export const linkedGitDir = ({ commonDir }: Repository, worktree: string) =>
  join(commonDir, "worktrees", basename(worktree))

export const isSessionTree = ({ stateDir }: Repository, worktree: string) =>
  dirname(worktree) === worktreesFolder(stateDir)

/** Null for a tree that shares the user's git folder. A worker's `.git` file is believed only during a migration. */
export const ownFolderOf = (repository: Repository, worktree: string) => {
  const places = placesFor(repository, worktree)
  if (!isSessionTree(repository, worktree) || !fs.existsSync(places.ledgerDir)) return null
  const linked = linkedGitDir(repository, worktree)
  const isStillLinked = fs.existsSync(linked) && realPath(gitDirOf(worktree) ?? "/") === realPath(linked)
  if (isStillLinked) return null
  const isCurrent = fs.existsSync(layoutFile(places)) || gitDirOf(worktree) === places.headDir
  return isCurrent ? places : { ...places, headDir: places.gitDir }
}

/** The folder that has a tree's HEAD, index and submodules. */
export const gitFolderOf = (repository: Repository, worktree: string) =>
  ownFolderOf(repository, worktree)?.headDir ??
  (isSessionTree(repository, worktree)
    ? linkedGitDir(repository, worktree)
    : (gitDirOf(worktree) ?? repository.commonDir))

/** Has `replaceEntry` and `writeEntry` work in the worktree's folder, which every sandbox keeps from being moved. */
export const inHeadDir = (folder: OwnFolder): OwnFolder => ({ ...folder, gitDir: folder.headDir })

/**
 * Puts what `make` builds in place of one top-level entry of the git folder, or removes the entry if it builds nothing.
 * Any deeper path could lead through a link that the worker planted, while a rename replaces a link itself.
 */
export const replaceEntry = ({ gitDir, ledgerDir }: OwnFolder, name: string, make: (draft: string) => void) =>
  Effect.suspend(() => {
    const [target, draft] = [join(gitDir, name), join(ledgerDir, `draft-${nonce()}`)]
    const replace = () => {
      make(draft)
      const [old, fresh] = [entryAt(target), entryAt(draft)]
      for (const folder of [gitDir, target]) unlockFolder(folder)
      if (old !== null && (old.isDirectory() || fresh?.isFile() !== true)) fs.renameSync(target, `${draft}.old`)
      if (fresh !== null) fs.renameSync(draft, target)
    }
    return Effect.ensuring(
      onFile(target, replace),
      deleteTrees(draft, `${draft}.old`).pipe(logFailure("Removing a draft"))
    )
  })

export const writeEntry = (folder: OwnFolder, name: string, content: string | Buffer) =>
  replaceEntry(folder, name, (draft) =>
    withOpen(
      draft,
      "wx",
      (fd) => {
        fs.writeFileSync(fd, content)
        fs.fsyncSync(fd)
      },
      0o644
    )
  )
