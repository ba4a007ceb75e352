import * as fs from "node:fs"
import { join } from "node:path"
import { ifPresent, listFolder, makePrivateFolder, onStore, unless } from "../node/disk.ts"
import type { LockTable } from "./locks.ts"

/**
 * A lock is a folder with one empty file for each holder. rename(2) replaces an empty folder but not one with a file in
 * it, which makes taking a free lock atomic.
 */
export const lockFolders = (root: string): LockTable => ({
  take: (name, holder) =>
    onStore(root, () => {
      // A draft looks like any other lock, so one left by a kill is swept in the same way.
      const draft = join(root, `draft.${holder}`)
      makePrivateFolder(draft)
      fs.writeFileSync(join(draft, holder), "")
      if (unless(["ENOTEMPTY", "EEXIST"], () => fs.renameSync(draft, join(root, name))) !== null) return true
      fs.rmSync(draft, { recursive: true })
      return false
    }),
  names: onStore(root, () => listFolder(root)),
  holders: (name) => onStore(root, () => listFolder(join(root, name))),
  add: (name, holder) => onStore(root, () => void ifPresent(() => fs.writeFileSync(join(root, name, holder), ""))),
  drop: (name, holder) =>
    onStore(root, () => {
      ifPresent(() => fs.unlinkSync(join(root, name, holder)))
      unless(["ENOTEMPTY", "EEXIST", "ENOENT"], () => fs.rmdirSync(join(root, name)))
    })
})
