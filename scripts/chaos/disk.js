/** A disk that can really fill: a small tmpfs, in a user and mount namespace that ends with the run. */
import { spawnSync } from "node:child_process"
import { rmSync } from "node:fs"
import { open, statfs } from "node:fs/promises"
import { setTimeout as pause } from "node:timers/promises"
import { scratch } from "../lib/install.js"

const megabyte = 2 ** 20

/** Runs this script again with the disk mounted and named by `--disk`, and gives its exit code. */
export const runOnSmallDisk = () => {
  const disk = scratch()
  const mounts = ["--dev-bind", "/", "/", "--size", String(256 * megabyte), "--tmpfs", disk]
  const script = [process.execPath, "scripts/tool.js", "chaos/main.js", ...process.argv.slice(2), "--disk", disk]
  const { status, error } = spawnSync("bwrap", ["--unshare-user", ...mounts, ...script], { stdio: "inherit" })
  if (error) throw new Error("The chaos run needs bubblewrap.", { cause: error })
  return status ?? 1
}

/** Takes all but `spare` bytes for a time, so that some writes get part of the way. Says whether the disk was full. */
export const fillDisk = async (disk, spare, ms) => {
  const name = `${disk}/ballast-${crypto.randomUUID()}`
  const [ballast, block] = [await open(name, "a"), Buffer.alloc(8 * megabyte)]
  try {
    try {
      for (;;) await ballast.write(block)
    } catch (error) {
      if (error.code !== "ENOSPC") throw error
    }
    const wasFull = (await statfs(disk)).bavail === 0
    await ballast.truncate(Math.max(0, (await ballast.stat()).size - spare))
    await pause(ms)
    return wasFull
  } finally {
    await ballast.close()
    rmSync(name)
  }
}
