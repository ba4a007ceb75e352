/** Making a worktree with a git folder of its own. */

import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect } from "effect"
import { makePrivateFolder, onFile, readText, unless } from "../../node/disk.ts"
import { deleteTrees } from "../../node/tree.ts"
import { git } from "../command.ts"
import { gitDirOf, type Repository } from "../repository.ts"
import { lfsStorage, settingsIn, type UserSettings } from "../user-settings.ts"
import { makeSettingsFolder, sandboxSettingsFolder } from "./access.ts"
import { lendRefs, lendShallowCuts, setRefs } from "./lend-refs.ts"
import { holdBorrowedObjects, makeObjectsFolder } from "./objects.ts"
import type { OwnFolder } from "./places.ts"
import { markLayout } from "./places.ts"
import { branchRef, usersRefs } from "./refs.ts"
import { formatConfig, sealedConfig, writeOverrides } from "./settings.ts"
import { copyToolState } from "./tool-state.ts"

/** What a new worktree has checked out. With no branch, its HEAD is detached. */
export interface Start {
  readonly branch: string | null
  readonly commit: string
}

export const headText = ({ branch, commit }: Start) => `${branch === null ? commit : `ref: refs/heads/${branch}`}\n`

/** The bare repository's own HEAD names a branch that never exists, so that git takes no branch for checked out there. */
export const bareHead = "ref: refs/heads/spex-none\n"

/** The files that make `headDir` a linked worktree's folder. `locked` keeps `git gc` from pruning it. */
export const linkFiles = ({ worktree }: OwnFolder) => ({
  commondir: "../..\n",
  gitdir: `${worktree}/.git\n`,
  "config.worktree": "",
  locked: "It belongs to a session of spex.\n"
})

export const writeFiles = (folder: string, files: Readonly<Record<string, string>>) => {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true })
    fs.writeFileSync(join(folder, name), text)
  }
}

const writeSkeleton = (repository: Repository, folder: OwnFolder, start: Start, user: UserSettings) => {
  const { gitDir, headDir, ledgerDir, worktree } = folder
  const { root, commonDir } = repository
  fs.mkdirSync(ledgerDir, { recursive: true })
  // The same file as in git's own record of a linked worktree. It shows which repository a session belongs to after the
  // repository has moved.
  fs.writeFileSync(join(ledgerDir, "gitdir"), `${worktree}/.git\n`)
  // Git LFS looks for what it lacks beside each folder of borrowed objects.
  unless(["EEXIST"], () => fs.symlinkSync(lfsStorage(repository, user), join(ledgerDir, "lfs")))

  for (const name of ["hooks", "info", "refs/heads", "refs/tags"]) fs.mkdirSync(join(gitDir, name), { recursive: true })
  makeObjectsFolder(repository, folder)(join(gitDir, "objects"))
  const sparse = readText(join(gitDirOf(root) ?? commonDir, "info/sparse-checkout"))
  writeFiles(gitDir, {
    HEAD: bareHead,
    config: sealedConfig(repository, folder, user),
    "config.worktree": "",
    commondir: ".\n"
  })
  writeFiles(headDir, {
    HEAD: headText(start),
    ...linkFiles(folder),
    ...(sparse !== null && { "info/sparse-checkout": sparse })
  })
  makeSettingsFolder(join(gitDir, sandboxSettingsFolder), formatConfig(user))
  for (const name of ["info/exclude", "info/attributes"]) {
    if (fs.existsSync(join(commonDir, name))) fs.symlinkSync(join(commonDir, name), join(gitDir, name))
  }
  copyToolState(repository, folder)
  markLayout(folder)
}

/** Makes the git folder afresh, with the user's refs and no index. Gives the user's settings. */
export const makeGitFolder = (repository: Repository, folder: OwnFolder, start: Start) =>
  Effect.gen(function* () {
    const [user, refs] = yield* Effect.all(
      [settingsIn(repository.root), usersRefs(repository), deleteTrees(folder.gitDir)],
      { concurrency: 3 }
    )
    yield* onFile(folder.gitDir, () => writeSkeleton(repository, folder, start, user))
    yield* writeOverrides(repository, folder, user, { nameHooks: false })
    yield* lendRefs(folder, refs, start.branch)
    if (start.branch !== null) yield* setRefs(folder, new Map([[branchRef(start.branch), start.commit]]))
    yield* lendShallowCuts(repository, folder)
    return user
  })

export const makeWorktree = (repository: Repository, folder: OwnFolder, start: Start) =>
  Effect.gen(function* () {
    const { worktree, headDir } = folder
    yield* makeGitFolder(repository, folder, start)
    yield* onFile(worktree, () => {
      makePrivateFolder(dirname(worktree))
      fs.mkdirSync(worktree)
      fs.writeFileSync(join(worktree, ".git"), `gitdir: ${headDir}\n`)
    })
    // No worker has had this folder yet, so git can run with it. What a partial clone fetches now goes to the user's store.
    const checkOut = git(worktree, ["read-tree", "--reset", "-u", "--no-recurse-submodules", start.commit], {
      env: { GIT_OBJECT_DIRECTORY: join(repository.commonDir, "objects") }
    })
    yield* Effect.all([checkOut, holdBorrowedObjects(repository, folder)], { concurrency: 2 })
  })
