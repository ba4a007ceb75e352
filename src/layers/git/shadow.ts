/**
 * A worker can write its git folder, and all of a nested repository's. So git never runs on a worker's tree with the
 * worker's git folder. It gets a throwaway one, with the user's settings, that borrows only data: the index and objects.
 */
import * as fs from "node:fs"
import { basename, join } from "node:path"
import { Effect } from "effect"
import { onFile, unless } from "../node/disk.ts"
import { entryAt } from "../node/tree.ts"
import { type GitOptions, git } from "./command.ts"
import { type Repository, scratchFolder } from "./repository.ts"
import { filtersRunIn, type UserSettings } from "./user-settings.ts"

export interface UntrustedTree {
  readonly path: string
  readonly gitDir: string
  readonly head: string | null
  /** The folders that hold the tree's objects, beyond the user's own. */
  readonly objects: ReadonlyArray<string>
  /** Set for a repository inside the worktree: its path there. */
  readonly nested: string | null
}

/** With no protocol, a missing object starts no fetch. */
export const offline = { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1" }

/** For reading refs from a nested repository, whose git folder the worker controls. */
export const foreign = (gitDir: string): GitOptions => ({ env: { GIT_DIR: gitDir, GIT_WORK_TREE: "/", ...offline } })

export const borrowing = (objects: ReadonlyArray<string>) => ({
  GIT_ALTERNATE_OBJECT_DIRECTORIES: objects.map((folder) => `"${folder.replace(/["\\]/g, "\\$&")}"`).join(":")
})

/** Gives a way to run git in the tree for as long as the scope lasts. */
export const shadowOf = (repository: Repository, tree: UntrustedTree, settings: UserSettings) =>
  Effect.gen(function* () {
    const folder = yield* scratchFolder(repository)
    const index = join(folder, "index")
    yield* onFile(folder, () => {
      fs.writeFileSync(join(folder, "commondir"), repository.commonDir)
      fs.writeFileSync(join(folder, "HEAD"), `${tree.head ?? `ref: refs/heads/spex-unborn-${basename(folder)}`}\n`)
      const names = unless(["ENOENT", "ENOTDIR", "EACCES"], () => fs.readdirSync(tree.gitDir)) ?? []
      // The index is copied, as git follows a link when it writes one. Git trusts a file's recorded time only if the
      // index is newer.
      for (const name of names.filter((entry) => entry === "index" || entry.startsWith("sharedindex."))) {
        const from = join(tree.gitDir, name)
        if (!entryAt(from)?.isFile()) continue
        unless(["ENOENT", "EACCES"], () => fs.cpSync(from, join(folder, name), { preserveTimestamps: true }))
      }
    })
    const config = [
      ...filtersRunIn(repository.root, settings).map(([name, value]) => `${name}=${value}`),
      "core.splitIndex=false",
      "core.sparseCheckout=false"
    ]
    const env = { GIT_DIR: folder, GIT_WORK_TREE: tree.path, ...borrowing(tree.objects) }
    return {
      folder,
      index,
      git: (args: ReadonlyArray<string>, options: GitOptions = {}) =>
        git(tree.path, args, {
          ...options,
          config: [...config, ...(options.config ?? [])],
          env: { ...env, ...options.env }
        })
    }
  })

export type Shadow = Effect.Effect.Success<ReturnType<typeof shadowOf>>
