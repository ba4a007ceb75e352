import { type Context, Effect } from "effect"
import { ProcessUnproven } from "../../domain/errors/index.ts"
import { compare, type ProcessIdentity } from "../../domain/process.ts"
import type { ProcessInfo, ProcessProbe } from "../../services/index.ts"

/** One platform's view of its processes. Zombies are left out, and a failure is a phrase saying why. */
export interface ProcessTable {
  readonly ownPid: Effect.Effect<number>
  readonly boot: Effect.Effect<string, string>
  readonly one: (pid: number) => Effect.Effect<ProcessInfo | null, string>
  readonly all: Effect.Effect<ReadonlyArray<ProcessInfo>, string>
}

export const makeProbe = (table: ProcessTable): Context.Tag.Service<ProcessProbe> => {
  const unproven = (pid: number) => (detail: string) => new ProcessUnproven({ what: `process ${pid}`, detail })
  const inspect = (pid: number) => Effect.mapError(table.one(pid), unproven(pid))

  const verify = (identity: ProcessIdentity) =>
    Effect.gen(function* () {
      if (identity.boot !== (yield* table.boot)) return "dead"
      return compare(identity, (yield* table.one(identity.pid))?.identity ?? null)
    }).pipe(Effect.orElseSucceed(() => "unproven" as const))

  return {
    inspect,
    verify,
    self: Effect.flatMap(table.ownPid, (pid) =>
      Effect.flatMap(inspect(pid), (info) => (info ? Effect.succeed(info) : unproven(pid)("it is not listed")))
    ),
    family: (root) =>
      Effect.gen(function* () {
        const all = yield* Effect.mapError(table.all, unproven(root.pid))
        if (!all.some(({ identity }) => identity.pid === root.pid && compare(root, identity) === "alive")) return []
        const found = new Map([[root.pid, root]])
        for (const pid of found.keys()) {
          for (const { identity, parent } of all) {
            if (parent === pid || identity.group === pid) found.set(identity.pid, identity)
          }
        }
        return [...found.values()].slice(1)
      })
  }
}
