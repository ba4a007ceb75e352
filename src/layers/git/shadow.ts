/**
 * Git reads its settings from the git folder, and a worker can write its worktree's (`commondir`, `config.worktree`)
 * and all of a nested repository's. So git never runs on a worker's tree with the worker's git folder. It gets a
 * throwaway one that borrows only data: the index, and for a nested repository the objects.
 */
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { basename, join, resolve } from "node:path"
import { Effect } from "effect"
import { ifPresent, listFolder, makePrivateFolder, onFile, readUntrusted, unless } from "../node/disk.ts"
import { fields, type GitOptions, git, gitLine } from "./command.ts"

export interface Repository {
  readonly root: string
  readonly commonDir: string
  readonly stateDir: string
}

export interface UntrustedTree {
  readonly path: string
  readonly gitDir: string
  readonly head: string | null
  /** Set for a repository inside the worktree: its path there. */
  readonly nested: string | null
}

/** The git folder that a tree's `.git` is, or points to. */
export const gitDirOf = (tree: string) => {
  const dotGit = join(tree, ".git")
  if (ifPresent(() => fs.lstatSync(dotGit))?.isDirectory()) return dotGit
  const target = /^gitdir: (.+?)\r?\n?$/s.exec(readUntrusted(dotGit, 8192) ?? "")?.[1]
  return target === undefined ? null : resolve(tree, target)
}

/** For reading refs from a git folder that a worker controls. With no protocol, a missing object starts no fetch. */
export const foreign = (gitDir: string): GitOptions => ({
  env: { GIT_DIR: gitDir, GIT_WORK_TREE: "/", GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1" }
})

/** A filter's command may name a script in the tree. Git LFS is the exception, as files read as changed without it. */
export const filtersOff = (root: string) =>
  Effect.map(gitLine(root, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."]), (names) =>
    [...new Set(fields(names ?? "").map((name) => name.slice(0, name.lastIndexOf("."))))]
      .filter((driver) => driver !== "filter.lfs")
      .flatMap((driver) => [`${driver}.clean=`, `${driver}.smudge=`, `${driver}.process=`, `${driver}.required=false`])
  )

/** A folder that goes with the scope. Only inside a sandbox, where the state is read-only, is it a temporary one. */
export const scratchFolder = ({ stateDir }: Repository) => {
  const scratch = join(stateDir, "scratch")
  const inState = () => {
    makePrivateFolder(scratch)
    return fs.mkdtempSync(join(scratch, `${process.pid}-`))
  }
  return Effect.acquireRelease(
    onFile(scratch, () => unless(["EROFS", "EPERM"], inState) ?? fs.mkdtempSync(join(tmpdir(), "spex-"))),
    (made) => Effect.ignore(onFile(made, () => fs.rmSync(made, { recursive: true, force: true })))
  )
}

/** Gives a way to run git in the tree for as long as the scope lasts. */
export const shadowOf = (repository: Repository, tree: UntrustedTree, config: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const folder = yield* scratchFolder(repository)
    yield* onFile(folder, () => {
      fs.writeFileSync(join(folder, "commondir"), repository.commonDir)
      fs.writeFileSync(join(folder, "HEAD"), `${tree.head ?? `ref: refs/heads/spex-unborn-${basename(folder)}`}\n`)
      for (const name of listFolder(tree.gitDir).filter((entry) => entry.startsWith("sharedindex."))) {
        fs.symlinkSync(join(tree.gitDir, name), join(folder, name))
      }
    })
    const env = {
      GIT_DIR: folder,
      GIT_WORK_TREE: tree.path,
      GIT_INDEX_FILE: join(tree.gitDir, "index"),
      ...(tree.nested === null
        ? {}
        : { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(tree.gitDir, "objects")) })
    }
    return {
      folder,
      git: (args: ReadonlyArray<string>, options: GitOptions = {}) =>
        git(tree.path, args, { ...options, config, env: { ...env, ...options.env } })
    }
  })

export type Shadow = Effect.Effect.Success<ReturnType<typeof shadowOf>>
