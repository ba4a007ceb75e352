import * as fs from "node:fs"
import { Effect, Either } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { type ProcessIdentity, Receipt } from "../../domain/process.ts"
import { ProcessProbe } from "../../services/index.ts"
import { listFolder, onStore, readText, unless, writeIfChanged } from "../node/disk.ts"

const decode = jsonDecoder(Receipt)

/**
 * Whether a process was started as this project's server: with its arguments, in its folder. A sandboxed worker could
 * copy both, but it has another PID namespace. What we may not read belongs to another user.
 */
const runsAsServer = (pid: number, folder: string, args: ReadonlyArray<string>) =>
  unless(
    ["ENOENT", "ESRCH", "EACCES", "EPERM"],
    () =>
      fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").endsWith(`\0${args.join("\0")}\0`) &&
      [folder, `${folder} (deleted)`].includes(fs.readlinkSync(`/proc/${pid}/cwd`)) &&
      fs.readlinkSync(`/proc/${pid}/ns/pid`) === fs.readlinkSync("/proc/self/ns/pid")
  ) === true

const leads = ({ pid, group }: ProcessIdentity) => pid === group

/** Reads and writes the receipt of the server that runs in `folder`, with `args` after its command. */
export const receiptsIn = (folder: string, args: ReadonlyArray<string>) =>
  Effect.map(ProcessProbe, (probe) => {
    const file = `${folder}/receipt.json`
    const isServer = (pid: number) => pid > 0 && runsAsServer(pid, folder, args)

    /** Works the receipt out from the running processes. Only a system with `/proc` shows enough for that. */
    const recover = Effect.gen(function* () {
      const pids = yield* onStore(file, () => listFolder("/proc").map(Number).filter(isServer))
      const found = yield* Effect.forEach(pids, (pid) => Effect.orElseSucceed(probe.inspect(pid), () => null))
      // Each process is read again now that it has an identity, in case its PID changed hands in between.
      const all = yield* onStore(file, () =>
        found.flatMap((info) => (info && isServer(info.identity.pid) ? [info.identity] : []))
      )
      const first = all.find(leads) ?? all[0]
      if (first === undefined) return null
      return { version: 4, ...first, command: [], members: all.filter((one) => one !== first) } satisfies Receipt
    })

    return {
      file,
      /** If the file is missing or garbled, this is what the running server's processes show, with no command. */
      read: Effect.flatMap(
        onStore(file, () => Either.getOrNull(decode(readText(file) ?? ""))),
        (stored): Effect.Effect<Receipt | null, Effect.Effect.Error<typeof recover>> =>
          stored === null ? recover : Effect.succeed(stored)
      ),
      save: (receipt: Receipt) =>
        onStore(file, () => writeIfChanged(file, `${JSON.stringify(receipt)}\n`)).pipe(Effect.as(receipt))
    }
  })
