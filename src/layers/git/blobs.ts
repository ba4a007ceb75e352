/** Reading files out of commits, with no checkout. */

import { join } from "node:path"
import { Effect } from "effect"
import { limits } from "../../domain/limits.ts"
import type { Changes } from "../../services/index.ts"
import { differences } from "./changes.ts"
import { asBytes, fields, git, nulList, readable } from "./command.ts"
import { scratchCommit } from "./preview.ts"
import type { Repository } from "./repository.ts"
import { scratchFolder } from "./repository.ts"

/** The contents of these blobs, in order. */
export const readBlobs = (root: string, blobs: ReadonlyArray<{ readonly id: string; readonly size: number }>) =>
  Effect.gen(function* () {
    if (blobs.length === 0) return []
    const input = blobs.map(({ id }) => `${id}\n`).join("")
    const out = yield* git(root, ["cat-file", "--batch"], { ...asBytes, input })
    let end = -1
    return blobs.map(({ size }) => {
      end = out.indexOf("\n", end + 1) + 1 + size
      return Buffer.from(out.slice(end - size, end), "latin1")
    })
  })

/** Of these names of objects, those that are blobs. */
const blobsNamed = (root: string, names: ReadonlyArray<readonly [path: string, name: string]>) =>
  Effect.gen(function* () {
    const usable = names.filter(([, name]) => !/[\n\r]/.test(name))
    if (usable.length === 0) return []
    const input = usable.map(([, name]) => `${name}\n`).join("")
    const lines = fields(yield* git(root, ["cat-file", "--batch-check"], { input }), "\n")
    return usable.flatMap(([path], index) => {
      const [, id, size] = /^([0-9a-f]+) blob (\d+)$/.exec(lines[index] ?? "") ?? []
      return id === undefined ? [] : [{ path, id, size: Number(size) }]
    })
  })

const blobsAt = (root: string, commit: string, paths: ReadonlyArray<string>) =>
  blobsNamed(
    root,
    paths.map((path) => [path, `${commit}:${path}`])
  )

const textsOf = (root: string, blobs: Effect.Effect.Success<ReturnType<typeof blobsNamed>>) =>
  Effect.gen(function* () {
    const small = blobs.filter(({ size }) => size <= limits.fileBytes)
    const contents = yield* readBlobs(root, small)
    return new Map([
      ...blobs.map(({ path, id }) => [path, id] as const),
      ...small.map(({ path }, index) => [path, contents[index]?.toString() ?? ""] as const)
    ])
  })

export const readFilesAt = ({ root }: Repository, commit: string, paths: ReadonlyArray<string>) =>
  Effect.flatMap(blobsAt(root, commit, paths), (blobs) => textsOf(root, blobs))

/** A file that a later commit removes again would still land, in the history. */
export const oddFiles = ({ root }: Repository, { from, to, commits }: Changes & { readonly to: string }) =>
  Effect.gen(function* () {
    const input = commits.map(({ id }) => `${id}\n`).join("")
    const [changed, inCommits] = yield* Effect.all(
      [
        differences(root, from, to),
        git(root, ["diff-tree", "--stdin", "-r", "-c", "-z", "--raw", "--no-commit-id"], { input })
      ],
      { concurrency: 2 }
    )
    const written = [...inCommits.matchAll(/(\w+) [A-Z]+\0([^\0]+)\0/g)].map(
      ([, id = "", path = ""]) => [path, id] as const
    )
    const large = (yield* blobsNamed(root, written)).filter(({ size }) => size > limits.largeFileBytes)
    const before = yield* blobsAt(
      root,
      from,
      large.map(({ path }) => path)
    )
    const hasGrown = ({ path, size }: (typeof large)[number]) =>
      size - (before.find((one) => one.path === path)?.size ?? 0) > limits.largeFileBytes
    const links = changed.flatMap(({ path, after, isLink }) => (isLink && after ? [[path, after] as const] : []))
    const targets = yield* textsOf(root, yield* blobsNamed(root, links))
    return {
      links: [...targets].map(([path, target]) => ({ path, target })),
      large: [...new Set(large.filter(hasGrown).map(({ path }) => path))]
    }
  })

export const withPathsFrom = (repository: Repository, commit: string, from: string, paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const { root } = repository
    const [wanted, env] = [new Set(paths), { GIT_INDEX_FILE: join(yield* scratchFolder(repository), "index") }]
    const back = (yield* differences(root, commit, from, asBytes)).filter(({ path }) => wanted.has(readable(path)))
    // The mode 0 takes a path out of the index.
    const entries = back.map(({ path, mode, before, after }) => `${mode} ${after ?? before}\t${path}`)
    const options = { env, config: ["core.splitIndex=false", "core.sparseCheckout=false"] }
    yield* git(root, ["read-tree", commit], options)
    yield* git(root, ["update-index", "--replace", "-z", "--index-info"], {
      ...options,
      ...asBytes,
      input: nulList(entries)
    })
    return yield* scratchCommit(root, (yield* git(root, ["write-tree"], options)).trim(), [commit])
  }).pipe(Effect.scoped)
