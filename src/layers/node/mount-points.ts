import { entryAt } from "./tree.ts"

/** To protect a path that doesn't exist, bubblewrap makes an empty, read-only file there and mounts over it. */
export const isMountPoint = (path: string) => {
  const entry = entryAt(path)
  return entry?.isFile() === true && entry.size === 0 && (entry.mode & 0o222) === 0
}
