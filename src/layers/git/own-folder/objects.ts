/** The objects that a session borrows, and whether its own can be read. */
import * as fs from "node:fs"
import { join } from "node:path"
import { codeOf, ifPresent, listFolder, onFile, readUntrusted } from "../../node/disk.ts"
import { entryAt, walk } from "../../node/tree.ts"
import type { Repository } from "../repository.ts"
import type { OwnFolder } from "./places.ts"

export const heldObjects = ({ ledgerDir }: OwnFolder) => join(ledgerDir, "objects")

const alternates = ({ commonDir }: Repository, folder: OwnFolder) =>
  `${join(commonDir, "objects")}\n${heldObjects(folder)}\n`

export const makeObjectsFolder = (repository: Repository, folder: OwnFolder) => (path: string) => {
  for (const name of ["info", "pack"]) fs.mkdirSync(join(path, name), { recursive: true })
  fs.writeFileSync(join(path, "info/alternates"), alternates(repository, folder))
}

export const stillBorrows = (repository: Repository, folder: OwnFolder) =>
  readUntrusted(join(folder.gitDir, "objects/info/alternates"), 65_536) === alternates(repository, folder)

/**
 * The folders to read a session's objects from. The session's own folder is left out if it holds a link or a pipe, or
 * borrows from somewhere else, as git could then be made to wait for ever.
 */
export const readableObjects = (repository: Repository, folder: OwnFolder) => {
  const own = join(folder.gitDir, "objects")
  const isPlain =
    entryAt(own)?.isDirectory() &&
    (entryAt(join(own, "info/alternates")) === null || stillBorrows(repository, folder)) &&
    [...walk(folder.gitDir, "objects")].every(({ stats }) => stats.isFile())
  return [heldObjects(folder), ...(isPlain ? [own] : [])]
}

const linkOrCopy = (from: string, to: string) => {
  try {
    fs.linkSync(from, to)
  } catch (error) {
    if (!["EPERM", "EXDEV", "ENOTSUP", "EMLINK"].includes(codeOf(error))) throw error
    fs.copyFileSync(from, `${to}.tmp`, fs.constants.COPYFILE_FICLONE)
    fs.renameSync(`${to}.tmp`, to)
  }
}

/** Gives false if a file went before it was linked. */
const holdFolder = (from: string, to: string) => {
  const held = new Set(listFolder(to))
  const names = listFolder(from).filter(
    (name) => /^([0-9a-f]{38,}|[\w-]+\.(pack|idx|promisor))$/.test(name) && !held.has(name)
  )
  if (names.length > 0) fs.mkdirSync(to, { recursive: true })
  // Git takes a pack's index to mean that the pack is there.
  const ordered = [...names.filter((name) => !name.endsWith(".idx")), ...names.filter((name) => name.endsWith(".idx"))]
  return ordered.filter((name) => ifPresent(() => linkOrCopy(`${from}/${name}`, `${to}/${name}`)) === null).length === 0
}

/**
 * Gives the user's object files a hard link each, so that the user's `git gc` can't take them from the session. The
 * links take no space until it deletes the originals. A ref could hold the objects too, but would show in every `git
 * log --all`, and would need one parent for each ref lent.
 */
export const holdBorrowedObjects = ({ commonDir }: Repository, folder: OwnFolder) =>
  onFile(heldObjects(folder), () => {
    const objects = join(commonDir, "objects")
    fs.mkdirSync(heldObjects(folder), { recursive: true })
    // Packs go last: a gc that runs meanwhile writes its pack before it deletes what that replaces.
    const names = [...listFolder(objects).filter((name) => /^[0-9a-f]{2}$/.test(name)), "pack"]
    for (const name of names) {
      const hold = () => holdFolder(join(objects, name), join(heldObjects(folder), name))
      if (!hold()) hold()
    }
  })
