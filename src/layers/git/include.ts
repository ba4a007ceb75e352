import * as fs from "node:fs"
import { join, relative, resolve } from "node:path"
import { Effect } from "effect"
import { ifPresent, onFile, readUntrusted } from "../node/disk.ts"
import { bytePath } from "../node/tree.ts"
import { asBytes, fields, foldersAbove, git, gitResult, nulList, readable } from "./command.ts"
import type { Repository } from "./repository.ts"
import { settingsIn } from "./user-settings.ts"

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

/** A link into the main checkout, as `npm link` makes, would have the tree run the main checkout's code. */
const retargeted = (root: string, tree: string, target: Buffer) => {
  const prefix = Buffer.from(`${root}/`)
  return target.subarray(0, prefix.length).equals(prefix)
    ? Buffer.concat([Buffer.from(`${tree}/`), target.subarray(prefix.length)])
    : target
}

/** The files in which Python records where an editable install's source is. */
const editableInstall = /^(.+)\/lib[^/]*\/[^/]+\/site-packages\/(?:[^/]+\.(?:pth|egg-link)|__editable__[^/]*\.py)$/

/** The Python environments among these files that import from the main checkout's source. Their scripts name it too. */
const tiedEnvironments = (root: string, paths: ReadonlyArray<string>) => [
  ...new Set(
    paths.flatMap((path) => {
      const folder = editableInstall.exec(path)?.[1]
      const text = folder === undefined ? "" : (readUntrusted(bytePath(root, path), 2 ** 20) ?? "")
      return folder !== undefined && text.replaceAll(`${root}/${readable(folder)}`, "").includes(root) ? [folder] : []
    })
  )
]

const copy = (root: string, tree: string, path: string) => {
  const [from, to] = [bytePath(root, path), bytePath(tree, path)]
  const stats = fs.lstatSync(from)
  fs.mkdirSync(bytePath(tree, foldersAbove(path).at(-1) ?? ""), { recursive: true })
  if (stats.isSymbolicLink()) fs.symlinkSync(retargeted(root, tree, fs.readlinkSync(from, "buffer")), to)
  else if (stats.isFile()) fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE)
  // Git lists a nested repository as one folder.
  else if (stats.isDirectory()) fs.cpSync(String(from), String(to), { recursive: true, verbatimSymlinks: true })
}

/** What selects the files to copy: `.worktreeinclude`, and a hooks folder inside the checkout, as husky has. */
const selection = (root: string) =>
  Effect.map(settingsIn(root), (user) => {
    const list = join(root, ".worktreeinclude")
    const hooks = relative(root, resolve(root, user.pathOf("core.hookspath") ?? "/"))
    return [
      ...(fs.existsSync(list) ? [`--exclude-from=${list}`] : []),
      ...(/^(\.\.|\.git)(\/|$)|^$/.test(hooks) ? [] : [`--exclude=/${hooks.replace(/[\\*?[]/g, "\\$&")}/`])
    ]
  })

/** Copies the main checkout's ignored files that a worktree needs. `skipped` are those that `tree` doesn't ignore. */
export const copyIncluded = ({ root }: Repository, tree: string) =>
  Effect.gen(function* () {
    const rules = yield* selection(root)
    if (rules.length === 0) return { copied: 0, skipped: [], tied: [] }
    const named = yield* git(root, ["ls-files", "-z", "--others", "--ignored", ...rules], asBytes)
    const ignored = yield* ignoredIn(root, fields(named))
    const tied = yield* onFile(root, () => tiedEnvironments(root, ignored))
    const wanted = yield* onFile(tree, () =>
      ignored.filter((path) => isFree(tree, path) && !tied.some((folder) => path.startsWith(`${folder}/`)))
    )
    const copyAll = (paths: Iterable<string>) =>
      Effect.forEach(paths, (path) => onFile(join(root, readable(path)), () => copy(root, tree, path)))

    // A folder can be ignored by a `.gitignore` of its own, which has to be in place before git is asked.
    const ownRules = wanted.filter((path) => path.endsWith("/.gitignore"))
    yield* copyAll(ownRules)
    const copied = new Set(yield* ignoredIn(tree, wanted))
    yield* onFile(tree, () => {
      for (const path of ownRules) fs.unlinkSync(bytePath(tree, path))
    })
    yield* copyAll(copied)
    return {
      copied: copied.size,
      skipped: wanted.filter((path) => !copied.has(path)).map(readable),
      tied: tied.map(readable)
    }
  })
