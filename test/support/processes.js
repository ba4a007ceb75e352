import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs"

/** The processes that belong to a playground: those with its home in their environment, or at work inside it. */
export const processesIn = (root) =>
  (existsSync("/proc") ? readdirSync("/proc") : [])
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const ours =
          readFileSync(`/proc/${pid}/environ`, "latin1").includes(`HOME=${root}/`) ||
          readlinkSync(`/proc/${pid}/cwd`).startsWith(root)
        return ours
          ? [{ pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ") }]
          : []
      } catch {
        return []
      }
    })

/** SIGKILL for each. One may already have ended, as a child does when its parent is killed first. */
export const killAll = (processes) => {
  for (const { pid } of processes) {
    try {
      process.kill(pid, "SIGKILL")
    } catch (error) {
      if (error.code !== "ESRCH") throw error
    }
  }
}
