/** Files that git ignores, and that the worker made or changed. No commit holds them. */
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { Checkout } from "../../services/index.ts"
import { makePrivateFolder, onFile, readText, writeAtomic } from "../node/disk.ts"
import { bytePath, entryAt, walk } from "../node/tree.ts"
import { asBytes, fields, foldersAbove, readable } from "./command.ts"
import { type OwnFolder, ownFolderOf } from "./own-folder/places.ts"
import type { Repository } from "./repository.ts"
import { scanWorktree } from "./scan.ts"

/** What a package manager or a compiler makes again by itself, and spex's own declarations, skill and folders. */
const rebuildable =
  /(^|\/)(node_modules|__pycache__|\.(cache|gradle|hypothesis|mypy_cache|next|nox|nuxt|parcel-cache|pnpm-store|pytest_cache|ruff_cache|svelte-kit|terraform|tox|turbo|spex)|[^/]+\.egg-info|\.\w+\/skills\/(spex|\.\w+-plugin))\/|(^|\/)(\.\w+\/\.gitignore|\.DS_Store|\.eslintcache|[^/]+\.(pyc|tsbuildinfo))$/

/** A folder that holds one of these files is a cache, or a Python environment. */
const cacheMarks = ["CACHEDIR.TAG", "pyvenv.cfg"]

export const decodeInstalled = jsonDecoder(
  Schema.Struct({ version: Schema.Literal(1), files: Schema.Array(Schema.Tuple(Schema.String, Schema.String)) })
)

const installedFile = ({ ledgerDir }: OwnFolder) => join(ledgerDir, "installed.json")

/** Each ignored file, or whole ignored repository, by name in bytes. Its stamp changes with any write. */
const ignoredIn = (repository: Repository, checkout: Checkout) =>
  Effect.gen(function* () {
    const { worktree } = checkout
    const { trees } = yield* scanWorktree(repository, checkout, checkout.baseCommit)
    const listed = yield* Effect.forEach(trees, ({ tree, shadow }) =>
      Effect.map(shadow.git(["ls-files", "-z", "--others", "--ignored", "--exclude-standard"], asBytes), (out) =>
        fields(out).map((name) => join(Buffer.from(tree.nested ?? "").toString("latin1"), name))
      )
    )
    const names = listed.flat().filter((name) => !rebuildable.test(name))
    const marks = names.filter((name) => cacheMarks.some((mark) => name.endsWith(`/${mark}`)))
    const caches = new Set(marks.map(dirname))
    return yield* onFile(worktree, () =>
      names
        .filter((name) => !foldersAbove(name).some((folder) => caches.has(folder)))
        .map((name) => {
          // `git status` rewrites a repository's index.
          const files = [...walk(worktree, name.replace(/\/$/, ""))].filter((one) => !one.name.endsWith("/.git/index"))
          const changedAt = files.reduce((latest, { stats }) => Math.max(latest, stats.ctimeMs), 0)
          const bytes = files.reduce((sum, { stats }) => sum + stats.size, 0)
          return { name, changedAt, stamp: `${files.length} ${bytes} ${changedAt}` }
        })
    )
  }).pipe(Effect.scoped)

/** Records the ignored files that have not changed since `preparedAt` as those that came with the worktree. */
export const noteInstalledFiles = (repository: Repository, checkout: Checkout, folder: OwnFolder, preparedAt: number) =>
  Effect.flatMap(ignoredIn(repository, checkout), (found) => {
    const files = found.filter(({ changedAt }) => changedAt <= preparedAt).map(({ name, stamp }) => [name, stamp])
    return onFile(installedFile(folder), () =>
      writeAtomic(installedFile(folder), JSON.stringify({ version: 1, files }))
    )
  })

/** With no record of what came with the worktree, every ignored file counts as the worker's. */
const workersFiles = (repository: Repository, checkout: Checkout) =>
  Effect.gen(function* () {
    const folder = ownFolderOf(repository, checkout.worktree)
    const text = folder && (yield* onFile(installedFile(folder), () => readText(installedFile(folder))))
    const installed = new Map(Either.getOrNull(decodeInstalled(text ?? ""))?.files)
    const found = yield* ignoredIn(repository, checkout)
    return found.filter(({ name, stamp }) => installed.get(name) !== stamp).map(({ name }) => name)
  })

export const ignoredWork = (repository: Repository, checkout: Checkout) =>
  Effect.map(workersFiles(repository, checkout), (names) => names.map(readable))

/**
 * Moves the worker's ignored files into `kept`, under the same paths. A close that was killed may have moved some
 * already.
 */
export const keepIgnoredWork = (repository: Repository, checkout: Checkout, kept: string) =>
  Effect.flatMap(workersFiles(repository, checkout), (names) =>
    onFile(kept, () => {
      // A `.gitignore` that ignores itself goes last, or what it ignores would be untracked after a kill.
      const isRule = (name: string) => Number(name.endsWith(".gitignore"))
      if (names.length > 0) makePrivateFolder(kept)
      for (const name of names.toSorted((a, b) => isRule(a) - isRule(b)).map((one) => one.replace(/\/$/, ""))) {
        const isFree = (path: string) =>
          entryAt(bytePath(kept, path)) === null &&
          foldersAbove(path).every((above) => entryAt(bytePath(kept, above))?.isDirectory() !== false)
        let target = name
        for (let copy = 2; !isFree(target); copy++) target = `again-${copy}/${name}`
        fs.mkdirSync(bytePath(kept, dirname(target)), { recursive: true })
        if (entryAt(bytePath(checkout.worktree, name)))
          fs.renameSync(bytePath(checkout.worktree, name), bytePath(kept, target))
      }
      return fs.existsSync(kept)
    })
  )
