import { isUtf8 } from "node:buffer"
import * as fs from "node:fs"
import { limits } from "../domain/limits.ts"
import { isSpecPath, type SpecFile, specFolder } from "../domain/specs.ts"
import { codeOf, withOpen } from "./node/disk.ts"

export const unreadable = (path: string, problem: string): SpecFile => ({ path, text: "", problem })

export const notFollowed = "it is a link or a special file, which spex does not read"

export const decodeSpec = (path: string, bytes: Buffer): SpecFile => {
  if (!isUtf8(bytes)) return unreadable(path, "it is not UTF-8 text")
  if (bytes.includes(0)) return unreadable(path, "it holds a NUL character, so it is not UTF-8 text")
  return { path, text: bytes.toString(), problem: null }
}

/** Counts specs against the limits, and says why one is not to be read. */
export const specBudget = () => {
  let total = 0
  return (size: number) => {
    if (size > limits.specBytes) return `it is over the limit of ${limits.specBytes / 2 ** 20} MiB`
    total += size
    return total > limits.allSpecsBytes ? `the specs are over the limit of ${limits.allSpecsBytes / 2 ** 20} MiB` : null
  }
}

export const specsInTree = (tree: string): ReadonlyArray<SpecFile> => {
  const top = fs.lstatSync(`${tree}/${specFolder}`, { throwIfNoEntry: false })
  if (top?.isSymbolicLink()) return [unreadable(specFolder, notFollowed)]
  const overBudget = specBudget()
  const read = (path: string) =>
    withOpen(`${tree}/${path}`, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK, (fd) => {
      const stats = fs.fstatSync(fd)
      const problem = stats.isFile() ? overBudget(stats.size) : notFollowed
      if (problem !== null) return unreadable(path, problem)
      const bytes = Buffer.allocUnsafe(stats.size)
      return decodeSpec(path, bytes.subarray(0, fs.readSync(fd, bytes)))
    })

  const found: Array<SpecFile> = []
  const attempt = (path: string, action: () => unknown) => {
    try {
      action()
    } catch (error) {
      found.push(unreadable(path, `it can't be read (${codeOf(error)})`))
    }
  }
  const folders = top?.isDirectory() ? [specFolder] : []
  let entries = 0
  for (const folder of folders) {
    attempt(folder, () => {
      for (const entry of fs.readdirSync(`${tree}/${folder}`, { withFileTypes: true })) {
        const path = `${folder}/${entry.name}`
        if (++entries > limits.specEntries) return
        if (entry.isDirectory()) folders.push(path)
        else if (isSpecPath(path))
          attempt(path, () => found.push(entry.isFile() ? read(path) : unreadable(path, notFollowed)))
      }
    })
    if (entries > limits.specEntries) {
      return [...found, unreadable(specFolder, `it holds over ${limits.specEntries} files and folders`)]
    }
  }
  return found
}
