/** Repositories inside a worker's tree, and getting commits out of them. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { readUntrusted } from "../node/disk.ts"
import { asBytes, fields, git } from "./command.ts"
import { foreign, type Repository, type Shadow, shadowOf } from "./shadow.ts"

/**
 * Submodules keep their git folders under the worktree's, which outlast a worktree that was deleted by hand. Gives
 * each with its submodule's name.
 */
export const moduleFolders = (folder: string, name = ""): ReadonlyArray<readonly [string, string]> => {
  if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() !== true) return []
  if (fs.existsSync(join(folder, "objects")) && fs.existsSync(join(folder, "HEAD"))) {
    return [[folder, name], ...moduleFolders(join(folder, "modules"), name)]
  }
  return fs.readdirSync(folder).flatMap((entry) => moduleFolders(join(folder, entry), join(name, entry)))
}

const withParents = (out: string) => fields(out, "\n").map((line) => line.split(" "))

/** The tips of a nested repository's history that none of its remotes has. Older stashes are only in a log. */
export const unpublishedTips = (gitDir: string) =>
  Effect.gen(function* () {
    const stashes = readUntrusted(join(gitDir, "logs/refs/stash"), 2 ** 28)?.match(/(?<=^\w+ )[0-9a-f]{40,}/gm) ?? []
    const args = ["rev-list", "--parents", "--ignore-missing", "--all", ...stashes, "--not", "--remotes"]
    const commits = withParents(yield* git("/", args, foreign(gitDir)))
    const parents = new Set(commits.flatMap((commit) => commit.slice(1)))
    return commits.flatMap(([commit = ""]) => (parents.has(commit) ? [] : [commit]))
  })

/** Keeps a landed commit in the user's copy of a submodule. */
export const landedRef = (commit: string) => `refs/spex/landed/${commit}`

/** Copies commits out of a worker's repository. Being fetched from is the one use that git makes safe for those. */
export const fetchCommits = (into: string, from: string, commits: ReadonlyArray<string>) =>
  git(
    into,
    ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", from, ...commits],
    { env: { GIT_ALLOW_PROTOCOL: "file", GIT_NO_LAZY_FETCH: "1" }, config: ["protocol.version=2"] }
  )

/** Git doesn't write an object that it can borrow, so a commit made in a nested shadow is not whole until this. */
export const ownObjects = ({ commonDir }: Repository, shadow: Shadow, commit: string, have: string | null) =>
  shadow.git(["pack-objects", "--quiet", "--revs", join(commonDir, "objects/pack/pack")], {
    input: `${commit}\n${have === null ? "" : `^${have}\n`}`
  })

/**
 * Brings a commit into the project's repository, and gives its id there. That differs for a shallow clone, whose
 * history is copied without its missing parents: a ref to the original would break `git gc`.
 */
export const importCommit = (repository: Repository, gitDir: string, commit: string) =>
  Effect.gen(function* () {
    const { root } = repository
    if (!fs.existsSync(join(gitDir, "shallow"))) return yield* Effect.as(fetchCommits(root, gitDir, [commit]), commit)
    const shadow = yield* shadowOf(repository, { path: root, gitDir, head: null, nested: "" }, [])
    const history = yield* git("/", ["rev-list", "--parents", "--topo-order", "--reverse", commit], foreign(gitDir))
    const copies = new Map<string, string>()
    for (const [id = "", ...parents] of withParents(history)) {
      const lines = parents.map((parent) => `parent ${copies.get(parent)}\n`).join("")
      const original = yield* shadow.git(["cat-file", "commit", id], asBytes)
      const input = original.replace(/^(tree \w+\n)(parent \w+\n)*/, `$1${lines}`)
      copies.set(
        id,
        (yield* shadow.git(["hash-object", "-w", "-t", "commit", "--stdin"], { ...asBytes, input })).trim()
      )
    }
    const copy = copies.get(commit) ?? commit
    yield* ownObjects(repository, shadow, copy, null)
    return copy
  }).pipe(Effect.scoped)
