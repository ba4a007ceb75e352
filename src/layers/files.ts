import * as fs from "node:fs"
import { basename, dirname, join, resolve } from "node:path"
import { Effect } from "effect"
import { limits } from "../domain/limits.ts"
import { Files } from "../services/index.ts"
import { live } from "./live.ts"
import { ifPresent, listFolder, onFile, unless, writeAtomic } from "./node/disk.ts"
import { findFromEnd } from "./node/tail.ts"
import { specsInTree } from "./spec-files.ts"

export const realPath = (path: string): string => {
  const real = ifPresent(() => fs.realpathSync.native(path))
  if (real !== null) return real
  const danglingLink = unless(["ENOENT", "ENOTDIR", "EINVAL"], () => fs.readlinkSync(path))
  const folder = realPath(dirname(path))
  return danglingLink === null ? join(folder, basename(path)) : realPath(resolve(folder, danglingLink))
}

const read = (path: string) => {
  const stats = ifPresent(() => fs.statSync(path))
  if (stats === null) return null
  if (!stats.isFile()) throw new Error("it is not a regular file")
  if (stats.size > limits.fileBytes) throw new Error(`it is over the limit of ${limits.fileBytes / 2 ** 20} MiB`)
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(fs.readFileSync(path))
}

const write = (path: string, text: string, usualMode: number) => {
  const target = realPath(path)
  fs.mkdirSync(dirname(target), { recursive: true })
  writeAtomic(target, text, (ifPresent(() => fs.statSync(target).mode) ?? usualMode) & 0o777)
}

export const removeEmptyFolders = (folder: string, upTo: string) => {
  if (!folder.startsWith(`${upTo}/`)) return
  if (unless(["ENOTEMPTY", "EEXIST", "ENOENT", "ENOTDIR"], () => fs.rmdirSync(folder)) === null) return
  removeEmptyFolders(dirname(folder), upTo)
}

const lineStream = Effect.promise(() => import("./node/line-stream.ts"))

export const FilesLive = live(
  Files,
  Effect.succeed(
    Files.of({
      read: (path) => onFile(path, () => read(path)),
      write: (path, text, how) => onFile(path, () => write(path, text, how?.isProgram ? 0o700 : 0o644)),
      append: (path, text) => onFile(path, () => fs.appendFileSync(path, text)),
      remove: (path, upTo) =>
        onFile(path, () => {
          fs.rmSync(path, { force: true })
          removeEmptyFolders(dirname(path), upTo)
        }),
      makeFolder: (path) => onFile(path, () => void fs.mkdirSync(path, { recursive: true })),
      exists: (path) => Effect.sync(() => fs.existsSync(path)),
      realPath: (path) => onFile(path, () => realPath(path)),
      list: (folder) => onFile(folder, () => listFolder(folder)),
      watch: (file, onChange) =>
        Effect.acquireRelease(
          onFile(file, () =>
            fs.watch(dirname(file), (_, name) => (name ?? basename(file)) === basename(file) && onChange())
          ),
          (watcher) => Effect.sync(() => watcher.close())
        ),
      lines: (path, follow) => Effect.map(lineStream, ({ fileLines }) => fileLines(path, follow)),
      findLastLine: (path, pattern) =>
        onFile(path, () => findFromEnd(path, 2 ** 25, (line) => (pattern.test(line) ? line : null))).pipe(
          Effect.orElseSucceed(() => null)
        ),
      specs: (tree) => onFile(tree, () => specsInTree(tree))
    })
  )
)
