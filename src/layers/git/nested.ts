/** Repositories inside a worker's tree, and getting commits out of them. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { onFile } from "../node/disk.ts"
import { entryAt } from "../node/tree.ts"
import { asBytes, fields, git } from "./command.ts"
import { readStashes } from "./own-folder/refs.ts"
import { type Repository, scratchFolder } from "./repository.ts"
import { borrowing, foreign } from "./shadow.ts"
import { fetchCommits, userRepository } from "./transfer.ts"

/**
 * Submodules keep their git folders under the worktree's, which outlast a worktree that was deleted by hand. Gives
 * each with its submodule's name.
 */
export const moduleFolders = (folder: string, name = ""): ReadonlyArray<readonly [string, string]> => {
  if (entryAt(folder)?.isDirectory() !== true) return []
  if (fs.existsSync(join(folder, "objects")) && fs.existsSync(join(folder, "HEAD"))) {
    return [[folder, name], ...moduleFolders(join(folder, "modules"), name)]
  }
  return fs.readdirSync(folder).flatMap((entry) => moduleFolders(join(folder, entry), join(name, entry)))
}

const withParents = (out: string) => fields(out, "\n").map((line) => line.split(" "))

/** The tips of a nested repository's history that none of its remotes has. */
export const unpublishedTips = (gitDir: string) =>
  Effect.gen(function* () {
    const args = ["rev-list", "--parents", "--ignore-missing", "--all", ...readStashes(gitDir), "--not", "--remotes"]
    const commits = withParents(yield* git("/", args, foreign(gitDir)))
    const parents = new Set(commits.flatMap((commit) => commit.slice(1)))
    return commits.flatMap(([commit = ""]) => (parents.has(commit) ? [] : [commit]))
  })

/** Keeps a landed commit in the user's copy of a submodule. */
export const landedRef = (commit: string) => `refs/spex/landed/${commit}`

/**
 * A throwaway folder for new objects that are built on a worker's. They reach the user's repository only by a fetch,
 * which would refuse them if one of the worker's were forged.
 */
export const draftObjects = (repository: Repository, borrowed: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const folder = yield* scratchFolder(repository)
    yield* onFile(folder, () => fs.mkdirSync(join(folder, "pack")))
    return {
      env: { GIT_OBJECT_DIRECTORY: folder, ...borrowing([join(repository.commonDir, "objects"), ...borrowed]) },
      fetch: (commit: string) => fetchCommits(repository, userRepository(repository), [folder, ...borrowed], [commit])
    }
  })

/**
 * Brings a commit into the project's repository, and gives its id there. The id differs for a shallow clone, whose
 * history is copied without its missing parents: a ref to the original would break `git gc`.
 */
export const importCommit = (repository: Repository, gitDir: string, commit: string) =>
  Effect.gen(function* () {
    const { env, fetch } = yield* draftObjects(repository, [join(gitDir, "objects")])
    const history = fs.existsSync(join(gitDir, "shallow"))
      ? yield* git("/", ["rev-list", "--parents", "--topo-order", "--reverse", commit], foreign(gitDir))
      : ""
    const copies = new Map<string, string>()
    for (const [id = "", ...parents] of withParents(history)) {
      const lines = parents.map((parent) => `parent ${copies.get(parent)}\n`).join("")
      const original = yield* git(repository.root, ["cat-file", "commit", id], { ...asBytes, env })
      const input = original.replace(/^(tree \w+\n)(parent \w+\n)*/, `$1${lines}`)
      const write = ["hash-object", "-w", "-t", "commit", "--stdin"]
      copies.set(id, (yield* git(repository.root, write, { ...asBytes, env, input })).trim())
    }
    const copy = copies.get(commit) ?? commit
    yield* fetch(copy)
    return copy
  }).pipe(Effect.scoped)
