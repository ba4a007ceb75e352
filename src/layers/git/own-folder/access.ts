/** What a sandbox has to allow, and to keep read-only, for git to work in a worktree with a git folder of its own. */
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import type { CommitAccess } from "../../../services/index.ts"
import type { Repository } from "../repository.ts"
import type { OwnFolder } from "./places.ts"
import { preCommitHome } from "./tool-state.ts"

/**
 * Git's settings are sealed, since agents and editors run git on the tree outside any sandbox. What `git config` writes
 * inside one goes to the `config` in this folder instead, which only a git with the sandbox's variables reads. The
 * folder also passes for the repository's own, which is how the sandbox's `git` script has git write there.
 */
export const sandboxSettingsFolder = "spex-settings"

const sharedWithSettingsFolder = ["HEAD", "objects", "refs", "packed-refs", "logs", "info", "shallow", "worktrees"]

export const makeSettingsFolder = (path: string, settings: string) => {
  fs.mkdirSync(path)
  for (const name of sharedWithSettingsFolder) fs.symlinkSync(`../${name}`, join(path, name))
  fs.writeFileSync(join(path, "config"), settings)
}

const forGit = (text: string) => `'${text.replaceAll("'", "'\\''")}'`

export const accessTo = ({ root, commonDir }: Repository, folder: OwnFolder): CommitAccess => {
  const { worktree, gitDir, headDir } = folder
  const settings = join(gitDir, sandboxSettingsFolder)
  const inThisTree = `includeIf.gitdir:${headDir.replace(/[\\*?[]/g, "\\$&")}.path`
  return {
    // A folder that is named can't be moved, which would take the seals below it along.
    writable: headDir === gitDir ? [gitDir] : [gitDir, dirname(headDir), headDir],
    sealed: [
      ...new Set([
        join(worktree, ".git"),
        join(gitDir, "config"),
        ...[gitDir, headDir].flatMap((one) => [join(one, "config.worktree"), join(one, "commondir")])
      ])
    ],
    readable: [root, commonDir],
    variables: {
      GIT_CONFIG_PARAMETERS: `'lfs.storage=lfs' ${forGit(inThisTree)}=${forGit(join(settings, "config"))}`,
      PRE_COMMIT_HOME: join(gitDir, preCommitHome),
      SPEX_GIT_DIR: headDir,
      SPEX_GIT_SETTINGS: settings
    }
  }
}
