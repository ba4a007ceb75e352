/** What tools other than git keep for a repository, such as a filter's keys, and need in a session too. */
import * as fs from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { Effect } from "effect"
import { listFolder } from "../../node/disk.ts"
import { copyTree, entryAt, walk } from "../../node/tree.ts"
import type { Repository } from "../repository.ts"
import { type OwnFolder, replaceEntry } from "./places.ts"

/** The entries of a git folder that are git's own, Git LFS's or spex's. */
export const notToolState =
  /^([A-Z_]+|(index|sharedindex|config|packed-refs|shallow|gc|rebase-|fsmonitor|spex).*|.*\.lock|objects|refs|logs|info|hooks|branches|modules|worktrees|lfs|sequencer|commondir|gitdir)$/

const isSmall = (folder: string, name: string) => {
  let room = 8 * 2 ** 20
  for (const { stats } of walk(folder, Buffer.from(name).toString("latin1"))) {
    room -= Math.max(stats.size, 4096)
    if (room < 0) return false
  }
  return true
}

/**
 * Copies tools' state into a git folder that no worker has had yet, so that they can write it. Large state is linked
 * instead. Some tools look for it in the worktree's folder, so it is linked there too.
 */
export const copyToolState = ({ commonDir }: Repository, { gitDir, headDir }: OwnFolder) => {
  for (const name of listFolder(commonDir).filter((entry) => !notToolState.test(entry))) {
    const [from, to] = [join(commonDir, name), join(gitDir, name)]
    // A bare repository may have its worktrees inside it.
    if (fs.existsSync(join(from, ".git"))) continue
    if (!entryAt(from)?.isSymbolicLink() && isSmall(commonDir, name)) copyTree(from, to)
    else fs.symlinkSync(from, to)
    fs.symlinkSync(to, join(headDir, name))
  }
}

/** pre-commit's cache for the session, in its git folder. */
export const preCommitHome = "pre-commit-home"

/** The pre-commit framework's list of the hooks that it has downloaded and built for the user. */
export const usersPreCommitList = () => {
  const { PRE_COMMIT_HOME, XDG_CACHE_HOME } = process.env
  return join(PRE_COMMIT_HOME || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "pre-commit"), "db.db")
}

/** pre-commit writes to its cache on every run. A cache of the session's own that has the user's list finds their hooks. */
export const lendPreCommitHooks = (folder: OwnFolder) =>
  Effect.suspend(() => {
    const isDue =
      fs.existsSync(join(folder.worktree, ".pre-commit-config.yaml")) &&
      fs.existsSync(usersPreCommitList()) &&
      (entryAt(join(folder.gitDir, preCommitHome, "db.db"))?.mtimeMs ?? 0) < fs.statSync(usersPreCommitList()).mtimeMs
    return isDue
      ? replaceEntry(folder, preCommitHome, (draft) => fs.cpSync(usersPreCommitList(), join(draft, "db.db")))
      : Effect.void
  })
