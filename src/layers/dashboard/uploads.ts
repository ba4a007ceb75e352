/**
 * Images that were pasted into a page. A session copies the images that it is sent, so these files only have to outlast
 * a draft.
 */
import * as fs from "node:fs"
import { join } from "node:path"
import { listFolder, makePrivateFolder, nonce, onStore } from "../node/disk.ts"

const keptMs = 7 * 86_400_000

/** Gives the new file's path, and clears old ones away. */
export const saveUpload = (stateDir: string, bytes: Uint8Array, now: number) => {
  const folder = join(stateDir, "uploads")
  return onStore(folder, () => {
    makePrivateFolder(folder)
    for (const old of listFolder(folder).map((name) => join(folder, name))) {
      if (now - (fs.statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? now) > keptMs) fs.rmSync(old, { force: true })
    }
    const path = join(folder, nonce())
    fs.writeFileSync(path, bytes, { mode: 0o600, flag: "wx" })
    return path
  })
}
