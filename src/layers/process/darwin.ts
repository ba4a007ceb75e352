import { Effect } from "effect"
import type { ProcessInfo } from "../../services/index.ts"
import { detailOf } from "../node/disk.ts"
import { run } from "../node/run.ts"
import type { ProcessTable } from "./table.ts"

/** No `sess`: on macOS it is a kernel address that reads 0 for every process. */
const columns = "pid=,ppid=,pgid=,state=,lstart=,ucomm="
const row = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+\w{3}\s+(\w{3})\s+(\d+)\s+(\d\d):(\d\d):(\d\d)\s+(\d{4})\s*(.*?)\s*$/

export const parsePs = (output: string, boot: string): ReadonlyArray<ProcessInfo> =>
  output
    .split("\n")
    .filter((line) => line.trim() !== "")
    .flatMap((line) => {
      const [, pid, parent, group, state, month, day, hour, minute, second, year, name = ""] = row.exec(line) ?? []
      if (state === undefined) throw new Error(`ps printed "${line}"`)
      if (state.startsWith("Z")) return []
      const start = `${year}-${month}-${day}-${hour}${minute}${second}`
      const identity = { pid: Number(pid), start, boot, group: Number(group), session: null }
      return [{ identity, parent: Number(parent), name }]
    })

/** The start time is a token only if it is always printed in the same zone and language. */
const ask = (argv: ReadonlyArray<string>) => Effect.mapError(run(argv, { env: { TZ: "UTC", LC_ALL: "C" } }), detailOf)

export const darwinTable = Effect.gen(function* () {
  const boot = yield* ask(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"]).pipe(
    Effect.flatMap(({ exitCode, stdout, stderr }) =>
      exitCode === 0 ? Effect.succeed(stdout.trim()) : Effect.fail(stderr)
    ),
    Effect.cached
  )
  const ps = (selection: ReadonlyArray<string>) =>
    Effect.gen(function* () {
      const { exitCode, stdout, stderr } = yield* ask(["/bin/ps", ...selection, "-o", columns])
      // With no match, ps exits 1 and says nothing.
      if (exitCode > 1 || (exitCode === 1 && stderr !== ""))
        return yield* Effect.fail(stderr || `ps exited ${exitCode}`)
      const bootId = yield* boot
      return yield* Effect.try({ try: () => parsePs(stdout, bootId), catch: detailOf })
    })
  return {
    ownPid: Effect.succeed(process.pid),
    boot,
    one: (pid) => Effect.map(ps(["-p", String(pid)]), ([info]) => info ?? null),
    all: ps(["-A"])
  } satisfies ProcessTable
})
