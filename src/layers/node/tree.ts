/** Whole folders that a worker has written, and may still be writing. */
import * as fs from "node:fs"
import { Effect, Either } from "effect"
import { FileFailed } from "../../domain/errors/index.ts"
import { ifPresent, unless } from "./disk.ts"
import { run } from "./run.ts"

/** Null if there is nothing at the path, or the worker has made it unreachable. */
export const entryAt = (path: fs.PathLike) => unless(["ENOENT", "ENOTDIR", "EACCES", "ELOOP"], () => fs.lstatSync(path))

/** A file name need not be UTF-8, so `name` holds one character for each of its bytes. */
export const bytePath = (folder: string, name: string) =>
  Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, "latin1")])

/** Everything below `folder/under` that is not a folder, with names as `bytePath` takes them. It follows no link. */
export function* walk(folder: string, under: string): Generator<{ readonly name: string; readonly stats: fs.Stats }> {
  const stats = entryAt(bytePath(folder, under))
  if (stats === null) return
  if (!stats.isDirectory()) return yield { name: under, stats }
  const names = unless(["ENOENT", "ENOTDIR", "EACCES"], () => fs.readdirSync(bytePath(folder, under), "latin1"))
  for (const name of names ?? []) yield* walk(folder, `${under}/${name}`)
}

/** Gives a folder's owner back the right to move it and its entries. Anything but a folder is left alone. */
export const unlockFolder = (path: fs.PathLike) => {
  const entry = entryAt(path)
  if (entry?.isDirectory() && (entry.mode & 0o700) !== 0o700) fs.chmodSync(path, entry.mode | 0o700)
}

/** The same for every folder in these trees, in which nothing may be running. It follows no link. */
export const unlockTrees = (...paths: ReadonlyArray<string>) =>
  Effect.suspend(() => {
    const folders = paths.filter((path) => entryAt(path)?.isDirectory())
    const locked = ["-type", "d", "!", "-perm", "-700", "-exec", "chmod", "u+rwx", "{}", ";"]
    return folders.length === 0 ? Effect.void : runOnTrees(folders, 'find "$@"', [...folders, ...locked])
  })

/** Runs a shell script that works on these folders. */
export const runOnTrees = (folders: ReadonlyArray<string>, script: string, args = folders) => {
  const failed = (detail: string) => new FileFailed({ path: folders.join(", "), detail })
  return run(["/bin/sh", "-c", `PATH=$PATH:/usr/bin:/bin; ${script}`, "spex", ...args], { cwd: "/" }).pipe(
    Effect.mapError(({ message }) => failed(message)),
    Effect.flatMap(({ exitCode, stderr }) => (exitCode === 0 ? Effect.void : failed(stderr.slice(-500))))
  )
}

/** Copies files, folders and links as they are. A pipe or a socket is left out. */
export const copyTree = (from: string, to: string) =>
  ifPresent(() =>
    fs.cpSync(from, to, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      filter: (path) => {
        const stats = entryAt(path)
        return stats !== null && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())
      }
    })
  )

/** Folders without write permission, as in a Go module cache, stop the first try. A process that goes on writing can stop several. */
const removal = `for try in 1 2 3 4 5 6 7 8; do rm -rf -- "$@" && exit; find "$@" -type d -exec chmod u+rwx {} \\; ; done; exit 1`

/** Node's own recursive delete goes by path, so a folder that is swapped for a link meanwhile would lead it outside. */
export const deleteTrees = (...paths: ReadonlyArray<string>) =>
  Effect.suspend(() => {
    // Whatever is not a folder goes without starting a program.
    const present = paths.filter(
      (path) => entryAt(path) !== null && Either.isLeft(Either.try(() => fs.unlinkSync(path)))
    )
    return present.length === 0 ? Effect.void : runOnTrees(present, removal)
  })
