import { isUtf8 } from "node:buffer"
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { limits } from "../../domain/limits.ts"
import type { ChangedFile } from "../../services/index.ts"
import { onFile } from "../node/disk.ts"
import { fields, type GitOptions, git } from "./command.ts"
import { type Repository, scratchFolder } from "./repository.ts"

const diffTree = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"]

export const gitlinkMode = "160000"

/** Each path that differs between two commits. A side that lacks the path is null. */
export const differences = (cwd: string, from: string, to: string, options: GitOptions = {}) =>
  Effect.map(git(cwd, [...diffTree, "-z", "--raw", "--no-renames", from, to], options), (out) =>
    [...out.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
      ([, was, mode = "", old = "", id = "", path = ""]) => ({
        path,
        before: was === "000000" ? null : old,
        after: mode === "000000" ? null : id,
        mode,
        isLink: mode === "120000",
        wasGitlink: was === gitlinkMode,
        isGitlink: mode === gitlinkMode
      })
    )
  )

export type Difference = Effect.Effect.Success<ReturnType<typeof differences>>[number]

const kinds: Record<string, ChangedFile["change"]> = { A: "added", D: "removed", R: "renamed" }

/** Git prints every file's status, and then every file's line counts in the same order. */
const parseStat = (out: string): ReadonlyArray<ChangedFile> => {
  const parts = fields(out).reverse()
  const take = () => parts.pop() ?? ""
  const named = []
  while (parts.at(-1)?.startsWith(":")) {
    const change = kinds[take().split(" ")[4]?.[0] ?? ""] ?? "changed"
    const oldPath = change === "renamed" ? take() : null
    named.push({ path: take(), change, oldPath })
  }
  return named.map((file) => {
    const [added = null, removed = null] = take()
      .split("\t", 2)
      .map((lines) => (lines === "-" ? null : Number(lines)))
    if (file.oldPath !== null) parts.splice(-2)
    return { ...file, added, removed }
  })
}

export const filesChanged = (root: string, from: string, to: string) =>
  Effect.map(git(root, [...diffTree, "-z", "-M", "--raw", "--numstat", from, to]), parseStat)

export const emptyTree = (root: string) =>
  Effect.map(git(root, ["hash-object", "-t", "tree", "/dev/null"]), (out) => out.trim())

/** Read as UTF-8, two lines in another encoding could look the same. So their bytes are spelt out, with a remark in git's style. */
const readable = (diff: Buffer) =>
  isUtf8(diff)
    ? diff.toString("utf8")
    : diff
        .toString("latin1")
        .split("\n")
        .map((line, index, lines) => {
          const bytes = Buffer.from(line, "latin1")
          // A diff that was cut off may end inside a character.
          if (isUtf8(bytes) || index === lines.length - 1) return bytes.toString("utf8")
          const spelt = line.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).toUpperCase()}`)
          return /^(?!\+\+\+ |--- )[+-]/.test(line)
            ? `${spelt}\n\\ Not UTF-8: bytes above 127 are shown as \\xNN`
            : spelt
        })
        .join("\n")

/** The diff goes through a file, as it can be larger than a string may be. */
export const diffOf = (repository: Repository, from: string, to: string, paths: ReadonlyArray<string> = []) =>
  Effect.gen(function* () {
    const file = join(yield* scratchFolder(repository), "diff")
    const only = paths.map((path) => `:(literal)${path}`)
    yield* git(repository.root, [...diffTree, "-p", "-M", `--output=${file}`, from, to, "--", ...only], {
      config: ["core.quotePath=false"]
    })
    return yield* onFile(file, () => {
      const truncated = fs.statSync(file).size > limits.diffBytes
      if (truncated) fs.truncateSync(file, limits.diffBytes)
      return { text: readable(fs.readFileSync(file)), truncated }
    })
  }).pipe(Effect.scoped)
