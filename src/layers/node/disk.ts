import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect } from "effect"
import { FileFailed, StoreFailed } from "../../domain/errors/index.ts"

export const codeOf = (error: unknown) => (error instanceof Error && "code" in error ? String(error.code) : "")

export const detailOf = (error: unknown) => (error instanceof Error ? error.message : String(error))

/** Runs `action`, giving null if it fails with one of these codes. */
export const unless = <A>(codes: ReadonlyArray<string>, action: () => A): A | null => {
  try {
    return action()
  } catch (error) {
    if (codes.includes(codeOf(error))) return null
    throw error
  }
}

export const ifPresent = <A>(action: () => A) => unless(["ENOENT", "ENOTDIR"], action)

export const readText = (path: string) => ifPresent(() => fs.readFileSync(path, "utf8"))

export const listFolder = (path: string) => ifPresent(() => fs.readdirSync(path)) ?? []

export const makePrivateFolder = (path: string) => void fs.mkdirSync(path, { recursive: true, mode: 0o700 })

export const withOpen = <A>(path: fs.PathLike, flags: string | number, use: (fd: number) => A, mode = 0o600) => {
  const fd = fs.openSync(path, flags, mode)
  try {
    return use(fd)
  } finally {
    fs.closeSync(fd)
  }
}

export const syncFolder = (path: string) => withOpen(path, "r", fs.fsyncSync)

/** Has the disk keep these files and folders. Asked together, it writes them in few trips. */
export const syncAll = (paths: ReadonlyArray<string>) =>
  Effect.forEach(
    paths,
    (path) =>
      Effect.acquireUseRelease(
        onStore(path, () => fs.openSync(path, "r")),
        (fd) =>
          Effect.async<void, StoreFailed>((done) =>
            fs.fsync(fd, (cause) => done(cause ? new StoreFailed({ path, detail: cause.message, cause }) : Effect.void))
          ),
        (fd) => Effect.sync(() => fs.closeSync(fd))
      ),
    { concurrency: 32, discard: true }
  )

export const nonce = () => Math.random().toString(36).slice(2)

/** After a crash the file is wholly old or wholly new. */
export const writeAtomic = (path: string, content: string | Uint8Array, mode = 0o600) => {
  const draft = join(dirname(path), `.${basename(path)}.${nonce()}.tmp`)
  try {
    withOpen(draft, "wx", (fd) => {
      fs.fchmodSync(fd, mode)
      fs.writeFileSync(fd, content)
      fs.fsyncSync(fd)
    })
    fs.renameSync(draft, path)
  } catch (error) {
    fs.rmSync(draft, { force: true })
    throw error
  }
  syncFolder(dirname(path))
}

/** Writes a file unless it already has this text, and says whether it wrote. */
export const writeIfChanged = (path: string, text: string, mode = 0o600) => {
  if (readText(path) === text) return false
  makePrivateFolder(dirname(path))
  writeAtomic(path, text, mode)
  return true
}

/** Reads a file that a worker controls. A link, a pipe or a file over the limit reads as null. */
export const readUntrusted = (path: fs.PathLike, maxBytes: number, encoding: BufferEncoding = "utf8") =>
  unless(["ENOENT", "ENOTDIR", "ELOOP", "EACCES", "ENXIO"], () =>
    withOpen(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK, (fd) => {
      const stats = fs.fstatSync(fd)
      return stats.isFile() && stats.size <= maxBytes ? fs.readFileSync(fd, encoding) : null
    })
  )

export const onFile = <A>(path: string, action: () => A) =>
  Effect.try({ try: action, catch: (cause) => new FileFailed({ path, detail: detailOf(cause), cause }) })

export const onStore = <A>(path: string, action: () => A) =>
  Effect.try({ try: action, catch: (cause) => new StoreFailed({ path, detail: detailOf(cause), cause }) })

/** Opens a file for as long as the scope lasts, as for a child's input or output. */
export const openForScope = (path: string, flags: string) =>
  Effect.acquireRelease(
    onFile(path, () => fs.openSync(path, flags, 0o600)),
    (fd) => Effect.sync(() => fs.closeSync(fd))
  )
