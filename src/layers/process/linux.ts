import * as fs from "node:fs"
import { Effect } from "effect"
import type { ProcessInfo } from "../../services/index.ts"
import { detailOf, unless } from "../node/disk.ts"
import type { ProcessTable } from "./table.ts"

/** Parses `/proc/PID/stat`. The name in parentheses may itself hold spaces, parentheses and newlines. */
export const parseStat = (stat: string, boot: string): ProcessInfo | null => {
  const nameEnd = stat.lastIndexOf(")")
  const fields = stat.slice(nameEnd + 2).split(" ")
  const [state, parent, group, session] = fields
  const start = fields[19]
  if (nameEnd < 0 || start === undefined || !/^\d+$/.test(start)) throw new Error("its /proc entry is malformed")
  if (state === "Z" || state === "X") return null
  return {
    identity: { pid: Number.parseInt(stat, 10), start, boot, group: Number(group), session: Number(session) },
    parent: Number(parent),
    name: stat.slice(stat.indexOf("(") + 1, nameEnd)
  }
}

export const linuxTable = (proc = "/proc"): ProcessTable => {
  let bootId: string | undefined
  const boot = () => {
    bootId ??= fs.readFileSync(`${proc}/sys/kernel/random/boot_id`, "utf8").trim()
    return bootId
  }
  const read = (pid: number | string, absent: ReadonlyArray<string>) => {
    const stat = unless(absent, () => fs.readFileSync(`${proc}/${pid}/stat`, "utf8"))
    return stat === null ? null : parseStat(stat, boot())
  }
  const attempt = <A>(action: () => A) => Effect.try({ try: action, catch: detailOf })
  return {
    ownPid: Effect.succeed(process.pid),
    boot: attempt(boot),
    one: (pid) => attempt(() => read(pid, ["ENOENT", "ESRCH"])),
    all: attempt(() =>
      fs
        .readdirSync(proc)
        .filter((name) => /^\d+$/.test(name))
        // A process that we may not read belongs to another user, so it is no child of ours.
        .flatMap((pid) => read(pid, ["ENOENT", "ESRCH", "EACCES", "EPERM"]) ?? [])
    )
  }
}
