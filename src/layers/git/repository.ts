/** The user's repository, and where spex keeps things in it and beside it. */

import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { Effect } from "effect"
import { logFailure } from "../../services/index.ts"
import { ifPresent, makePrivateFolder, onFile, readUntrusted, unless } from "../node/disk.ts"
import { deleteTrees } from "../node/tree.ts"

export interface Repository {
  readonly root: string
  readonly commonDir: string
  readonly stateDir: string
}

/** The git folder that a tree's `.git` is, or points to. */
export const gitDirOf = (tree: string) => {
  const dotGit = join(tree, ".git")
  if (ifPresent(() => fs.lstatSync(dotGit))?.isDirectory()) return dotGit
  const target = /^gitdir: (.+?)\r?\n?$/s.exec(readUntrusted(dotGit, 8192) ?? "")?.[1]
  return target === undefined ? null : resolve(tree, target)
}

/**
 * A folder that is removed with the scope. It lies in spex's state, or in the temp folder inside a sandbox, where the
 * state is hidden.
 */
export const scratchFolder = ({ stateDir }: Repository) => {
  const scratch = join(stateDir, "scratch")
  const inState = () => {
    makePrivateFolder(scratch)
    return fs.mkdtempSync(join(scratch, `${process.pid}-`))
  }
  return Effect.acquireRelease(
    onFile(
      scratch,
      () => unless(["EROFS", "EPERM", "EACCES", "ENOENT"], inState) ?? fs.mkdtempSync(join(tmpdir(), "spex-"))
    ),
    (made) =>
      onFile(made, () => fs.rmSync(made, { recursive: true, force: true })).pipe(
        // A hook may have left a read-only folder there.
        Effect.orElse(() => deleteTrees(made)),
        logFailure("Removing a scratch folder")
      )
  )
}
