import * as fs from "node:fs"
import { Effect } from "effect"
import { ProcessUnproven } from "../../domain/errors/index.ts"
import { ProcessProbe, Strays } from "../../services/index.ts"
import { live } from "../live.ts"
import { detailOf, listFolder, unless } from "../node/disk.ts"

/** A process that we may not read belongs to another user, so it is not proven ours. */
const carries = (pid: number, entries: ReadonlySet<string>) =>
  unless(["ENOENT", "ESRCH", "EACCES", "EPERM"], () => fs.readFileSync(`/proc/${pid}/environ`, "latin1"))
    ?.split("\0")
    .some((entry) => entries.has(entry)) === true

const attempt = <A>(action: () => A) =>
  Effect.try({ try: action, catch: (error) => new ProcessUnproven({ what: "a tool shell", detail: detailOf(error) }) })

export const StraysLive = live(
  Strays,
  Effect.map(ProcessProbe, (probe) =>
    Strays.of({
      carrying: (variable, ...values) =>
        Effect.gen(function* () {
          const entries = new Set(values.map((value) => `${variable}=${value}`))
          const ours = (pid: number) => pid > 0 && pid !== process.pid && carries(pid, entries)
          const pids = yield* attempt(() => listFolder("/proc").map(Number).filter(ours))
          const found = yield* Effect.forEach(pids, probe.inspect)
          // Each process is read again now that it has an identity, in case its PID changed hands in between.
          return yield* attempt(() => found.flatMap((info) => (info && ours(info.identity.pid) ? [info.identity] : [])))
        })
    })
  )
)
