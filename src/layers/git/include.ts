import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { ifPresent, onFile } from "../node/disk.ts"
import { asBytes, bytePath, fields, foldersAbove, git, gitResult, nulList, readable } from "./command.ts"
import type { Repository } from "./shadow.ts"

/** The leading `./` keeps a name that starts with a colon from being read as pathspec magic. */
const ignoredIn = (tree: string, paths: ReadonlyArray<string>) =>
  gitResult(tree, ["check-ignore", "-z", "--stdin", "--no-index"], {
    ...asBytes,
    input: nulList(paths.map((path) => `./${path}`))
  }).pipe(Effect.map(({ stdout }) => fields(stdout).map((path) => path.slice(2))))

/** A tracked file is never replaced, and a tracked link never leads a copy out of the tree. */
const isFree = (tree: string, path: string) => {
  const at = (name: string) => ifPresent(() => fs.lstatSync(bytePath(tree, name)))
  return at(path) === null && foldersAbove(path).every((folder) => at(folder)?.isDirectory() !== false)
}

const copy = (root: string, tree: string, path: string) => {
  const [from, to] = [bytePath(root, path), bytePath(tree, path)]
  const stats = fs.lstatSync(from)
  fs.mkdirSync(bytePath(tree, foldersAbove(path).at(-1) ?? ""), { recursive: true })
  if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, "buffer"), to)
  else if (stats.isFile()) fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE)
  // Git lists a nested repository as one folder.
  else if (stats.isDirectory()) fs.cpSync(String(from), String(to), { recursive: true, verbatimSymlinks: true })
}

/** Copies the main checkout's ignored files that `.worktreeinclude` names. Gives those that `tree` doesn't ignore. */
export const copyIncluded = ({ root }: Repository, tree: string) =>
  Effect.gen(function* () {
    const list = join(root, ".worktreeinclude")
    if (!fs.existsSync(list)) return []
    const named = yield* git(root, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${list}`], asBytes)
    const ignored = yield* ignoredIn(root, fields(named))
    const wanted = yield* onFile(tree, () => ignored.filter((path) => isFree(tree, path)))
    const copied = new Set(yield* ignoredIn(tree, wanted))
    for (const path of copied) yield* onFile(join(root, readable(path)), () => copy(root, tree, path))
    return wanted.filter((path) => !copied.has(path)).map(readable)
  })
