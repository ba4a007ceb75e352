import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { type Context, Effect } from "effect"
import {
  type FileFailed,
  type GitFailed,
  NotARepository,
  RepositoryMoved,
  UnsupportedRepository
} from "../domain/errors/index.ts"
import { fingerprint, slug } from "../domain/naming.ts"
import { projectFile } from "../domain/state-paths.ts"
import { Installation, Project } from "../services/index.ts"
import { realPath } from "./files.ts"
import { git, isBare } from "./git/command.ts"
import { ledgersFolder } from "./git/own-folder/places.ts"
import { gitDirOf } from "./git/repository.ts"
import { lineIn, linkedWorktrees } from "./git/user-checkouts.ts"
import { live } from "./live.ts"
import { ifPresent, listFolder, onFile } from "./node/disk.ts"
import { readRepository } from "./repositories.ts"

type Found = Context.Tag.Service<Project>
type Repository = Pick<Found, "root" | "commonDir">

/** A session's tree is known by where it lies. Its own git files are the worker's to write, so they aren't asked. */
const inSessionTree = (home: string, cwd: string) =>
  Effect.gen(function* () {
    const [key, folder, name] = cwd.startsWith(`${home}/projects/`) ? cwd.slice(home.length).split("/").slice(2) : []
    if (key === undefined || folder !== "worktrees" || name === undefined) return null
    const stateDir = join(home, "projects", key)
    const { root, commonDir } = yield* readRepository(stateDir)
    return { root, commonDir, stateDir, cwd, tree: join(stateDir, folder, name), inSessionTree: true }
  })

const stateDirOf = (home: string, root: string) =>
  join(home, "projects", `${slug(basename(root))}-${fingerprint(root)}`)

/**
 * A bare repository has only linked worktrees. The one that spex was set up in stands for the main checkout. Before
 * `init`, the worktree that the command runs in does, or else the one on the default branch.
 */
const mainCheckoutOf = (home: string, commonDir: string, tree: string) => {
  const linked = linkedWorktrees(commonDir).filter(({ path }) => !path.startsWith(`${home}/`))
  const paths = linked.map(({ path }) => realPath(path))
  return (
    [...paths, ...(gitDirOf(dirname(commonDir)) === commonDir ? [dirname(commonDir)] : [])].find((path) =>
      fs.existsSync(projectFile(stateDirOf(home, path)))
    ) ??
    paths.find((path) => path === tree) ??
    paths[linked.findIndex(({ gitDir }) => lineIn(gitDir, "HEAD") === lineIn(commonDir, "HEAD"))] ??
    paths[0]
  )
}

const repositoryOf = (home: string, tree: string): Effect.Effect<Repository, GitFailed | UnsupportedRepository> =>
  Effect.gen(function* () {
    const dotGit = join(tree, ".git")
    // A checkout has an index, so the usual case starts no process.
    if (fs.existsSync(join(dotGit, "index"))) return { root: tree, commonDir: dotGit }
    const ask = (what: string) =>
      Effect.map(git(tree, ["rev-parse", "--path-format=absolute", what]), (out) => out.slice(0, -1))
    const [gitDir, commonDir] = yield* Effect.all([ask("--git-dir"), ask("--git-common-dir")], { concurrency: 2 })
    const besideIt = basename(commonDir) === ".git" ? dirname(commonDir) : undefined
    const root = (yield* isBare(commonDir))
      ? mainCheckoutOf(home, commonDir, tree)
      : gitDir === commonDir
        ? tree
        : besideIt
    if (root !== undefined) return { root, commonDir }
    return yield* new UnsupportedRepository({ path: commonDir, problem: "has no main checkout" })
  })

const enclosingTree = (folder: string): string | null => {
  const dotGit = ifPresent(() => fs.statSync(join(folder, ".git")))
  // Codex's sandbox leaves an empty `.git` folder where it had one to protect.
  if (dotGit !== null && (dotGit.isFile() || fs.existsSync(join(folder, ".git", "HEAD")))) return folder
  return dirname(folder) === folder ? null : enclosingTree(dirname(folder))
}

/** State is kept by a repository's path. Its worktrees show whether there is some under a path that it no longer has. */
const formerRoot = (home: string, commonDir: string) =>
  Effect.gen(function* () {
    const trees = yield* onFile(commonDir, () =>
      [ledgersFolder(commonDir), join(commonDir, "worktrees")].flatMap((folder) =>
        listFolder(folder).map((name) => lineIn(join(folder, name), "gitdir") ?? "")
      )
    )
    const known = yield* Effect.allSuccesses(trees.map((tree) => inSessionTree(home, tree)))
    return known.find((project) => project !== null && !fs.existsSync(project.root))?.root ?? null
  })

const inCheckout = (
  home: string,
  cwd: string,
  from: string,
  innermost: boolean
): Effect.Effect<Found | null, GitFailed | UnsupportedRepository | FileFailed> =>
  Effect.gen(function* () {
    const tree = yield* onFile(from, () => enclosingTree(from))
    if (tree === null) return null
    const { root, commonDir } = yield* repositoryOf(home, tree)
    const stateDir = stateDirOf(home, root)
    // The folder that holds a bare repository has no files of its own.
    const isContainer = tree !== root && gitDirOf(tree) === commonDir
    const found = { root, commonDir, stateDir, cwd, tree: isContainer ? root : tree, inSessionTree: false }
    if (innermost || commonDir === join(root, ".git") || fs.existsSync(projectFile(stateDir))) return found
    // A submodule that isn't set up itself is a folder of its superproject.
    const outer = yield* inCheckout(home, cwd, dirname(tree), false)
    return outer !== null && fs.existsSync(projectFile(outer.stateDir)) ? outer : found
  })

/** Finds the project around `folder`. With `innermost`, a submodule is a project of its own. */
export const ProjectLive = (folder: string, innermost = false) =>
  live(
    Project,
    Effect.gen(function* () {
      const { home } = yield* Installation
      const cwd = yield* onFile(folder, () => fs.realpathSync.native(folder))
      const found = (yield* inSessionTree(home, cwd)) ?? (yield* inCheckout(home, cwd, cwd, innermost))
      if (found === null) return yield* new NotARepository({ path: cwd })
      const isNew = !found.inSessionTree && !fs.existsSync(projectFile(found.stateDir))
      const from = isNew ? yield* formerRoot(home, found.commonDir) : fs.existsSync(found.root) ? null : found.root
      return from === null ? found : yield* new RepositoryMoved({ from })
    })
  )
