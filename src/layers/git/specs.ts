import { join } from "node:path"
import { type Context, Effect } from "effect"
import { isSpecPath, specFolder } from "../../domain/specs.ts"
import type { Project } from "../../services/index.ts"
import { decodeSpec, notFollowed, specBudget, unreadable } from "../spec-files.ts"
import { readBlobs } from "./blobs.ts"
import { fields, type GitOptions, git } from "./command.ts"
import type { Repository } from "./repository.ts"
import { scanWorktree } from "./scan.ts"

export const specsAt = ({ root }: Repository, commit: string) =>
  Effect.gen(function* () {
    const overBudget = specBudget()
    const entries = fields(yield* git(root, ["ls-tree", "-r", "-l", "-z", commit, "--", specFolder])).flatMap(
      (entry) => {
        const [, mode = "", id = "", size, path = ""] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(entry) ?? []
        if (!isSpecPath(path)) return []
        return [
          { id, path, size: Number(size), problem: mode.startsWith("100") ? overBudget(Number(size)) : notFollowed }
        ]
      }
    )
    const sound = entries.filter(({ problem }) => problem === null)
    const contents = (yield* readBlobs(root, sound)).reverse()
    return entries.map(({ path, problem }) =>
      problem === null ? decodeSpec(path, contents.pop() ?? Buffer.of()) : unreadable(path, problem)
    )
  })

/** For each path, the newest commit that changed it, counted from the first in the range. */
const lastChanges = (root: string, range: ReadonlyArray<string>, options: GitOptions) =>
  Effect.map(
    git(
      root,
      [
        ...["log", "--date-order", "--no-show-signature", "--no-renames", "--name-only", "-z", "--root"],
        "--format=%x00/%H",
        ...range
      ],
      options
    ),
    (out) => {
      const found = new Map<string, { age: number; commit: string }>()
      let at = { age: -1, commit: "" }
      for (const field of fields(out)) {
        const path = field.replace(/^\n/, "")
        if (path.startsWith("/")) at = { age: at.age + 1, commit: path.slice(1) }
        else if (!found.has(path)) found.set(path, at)
      }
      return found
    }
  )

export const inventoryOf = (project: Context.Tag.Service<Project>) =>
  Effect.gen(function* () {
    const { root, tree: worktree } = project
    const { here, trees } = yield* scanWorktree(project, { worktree })
    const checkedOut = here.commit
    const files = yield* Effect.forEach(trees, ({ tree, shadow }) =>
      Effect.gen(function* () {
        const gone = new Set(fields(yield* shadow.git(["ls-files", "-z", "--deleted"])))
        const all = fields(yield* shadow.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]))
        return all.filter((path) => !gone.has(path)).map((path) => join(tree.nested ?? "", path))
      })
    )

    const age = new Map<string, number>()
    if (checkedOut !== null) {
      // History from before the spec that has gone longest unchanged says nothing, and may be most of it.
      const specs = yield* lastChanges(root, [checkedOut, "--", specFolder], here.options)
      const oldest = [...specs.values()].at(-1)?.commit ?? checkedOut
      for (const [path, last] of yield* lastChanges(root, [checkedOut, "--not", `${oldest}^@`, "--"], here.options)) {
        age.set(path, last.age)
      }
    }
    for (const { tree, changed } of trees) for (const path of changed) age.set(join(tree.nested ?? "", path), -1)
    return { files: files.flat(), age }
  }).pipe(Effect.scoped)
