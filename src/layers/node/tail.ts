import * as fs from "node:fs"
import { ifPresent, withOpen } from "./disk.ts"

/**
 * The first thing that `read` makes of a file's lines, going from the last one back through at most `limit` bytes.
 * A last line with no newline is still being written, and is left out.
 */
export const findFromEnd = <A>(path: string, limit: number, read: (line: string) => A | null): A | null =>
  ifPresent(() =>
    withOpen(path, "r", (fd) => {
      const { size } = fs.fstatSync(fd)
      for (const length of new Set([2 ** 16, 2 ** 20, limit].map((bytes) => Math.min(bytes, limit, size)))) {
        const bytes = Buffer.alloc(length)
        fs.readSync(fd, bytes, 0, length, size - length)
        for (const line of bytes.toString("utf8").split("\n").slice(0, -1).reverse()) {
          const found = read(line)
          if (found !== null) return found
        }
      }
      return null
    })
  )
