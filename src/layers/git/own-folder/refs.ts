/** A worker's refs, read as files: git would stop at the first that is broken, and would read the worker's settings. */
import { join } from "node:path"
import { Effect } from "effect"
import { readUntrusted } from "../../node/disk.ts"
import { bytePath, entryAt, walk } from "../../node/tree.ts"
import { asBytes, git } from "../command.ts"
import type { Repository } from "../repository.ts"
import { lineIn } from "../user-checkouts.ts"

/** Object ids by full name. Names hold one character for each byte, as they need not be UTF-8. */
export type Refs = ReadonlyMap<string, string>

const objectId = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/
const mostBytes = 2 ** 28

export const asObjectId = (text: string | null | undefined) => (text && objectId.test(text) ? text : null)

export const branchRef = (branch: string | null) => Buffer.from(`refs/heads/${branch}`).toString("latin1")

const parse = (text: string): Refs =>
  new Map([...text.matchAll(/^([0-9a-f]{40,64}) (refs\/[^\0- ]+)$/gm)].map(([, id = "", name = ""]) => [name, id]))

export const readPacked = (file: string) => parse(readUntrusted(file, mostBytes, "latin1") ?? "")

export const packedText = (refs: Refs) =>
  Buffer.from(
    `# pack-refs with: sorted \n${[...refs.keys()]
      .sort()
      .map((name) => `${refs.get(name)} ${name}\n`)
      .join("")}`,
    "latin1"
  )

/** Each loose ref's text: an object id, or `ref: ` and another ref. */
export const readLoose = (gitDir: string): Refs =>
  new Map(
    [...walk(gitDir, "refs")].flatMap(({ name }) => {
      const text = readUntrusted(bytePath(gitDir, name), 8192, "latin1")?.trim() ?? ""
      return !name.endsWith(".lock") && (objectId.test(text) || text.startsWith("ref: ")) ? [[name, text] as const] : []
    })
  )

export const readRefs = (gitDir: string): Refs =>
  new Map([...readPacked(join(gitDir, "packed-refs")), ...readLoose(gitDir)])

/** Null for a ref that is missing, broken or symbolic. */
export const readRef = (gitDir: string, name: string) => {
  const loose = bytePath(gitDir, name)
  return asObjectId(
    entryAt(loose)?.isFile() ? readUntrusted(loose, 8192)?.trim() : readPacked(join(gitDir, "packed-refs")).get(name)
  )
}

/** The branch that HEAD is on, or the commit that it is detached at. Both are null when it is broken. */
export const readHead = (gitDir: string) => {
  const text = lineIn(gitDir, "HEAD")
  return {
    branch: /^ref: refs\/heads\/(?!.*\.\.)([^\s^~:]+)$/.exec(text ?? "")?.[1] ?? null,
    detached: asObjectId(text)
  }
}

/** Newest first. Only the newest has a ref; the others are in its log. */
export const readStashes = (gitDir: string) => {
  const newest = readRef(gitDir, "refs/stash")
  const logged = readUntrusted(join(gitDir, "logs/refs/stash"), mostBytes)?.match(/(?<=^\w+ )[0-9a-f]{40,}/gm) ?? []
  return newest === null ? [] : [...new Set([newest, ...logged.toReversed()])]
}

/** These refs belong to one checkout, or to spex. All others are lent, since tools keep their state under refs too. */
const notLent = /^refs\/(stash$|(spex|bisect|worktree|rewritten|replaced)\/)/

export const usersRefs = ({ root }: Repository) =>
  Effect.map(
    git(root, ["for-each-ref", "--format=%(objectname) %(refname)"], asBytes),
    (out): Refs => new Map([...parse(out)].filter(([name]) => !notLent.test(name)))
  )

/** Without it git takes the folder for no repository, and what is left in `packed-refs` may be long out of date. */
export const hasRefsFolder = (gitDir: string) => entryAt(join(gitDir, "refs"))?.isDirectory() === true
