/** Starts the supervisor, and keeps the receipt that names it. */

import * as fs from "node:fs"
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import { ProcessUnproven } from "../domain/errors/index.ts"
import { shellWord } from "../domain/naming.ts"
import { ProcessIdentity } from "../domain/process.ts"
import { queueFolder } from "../domain/state-paths.ts"
import {
  Installation,
  Locks,
  logFailure,
  logFailureAs,
  Processes,
  ProcessProbe,
  Project,
  Supervisor
} from "../services/index.ts"
import { isInPlace } from "./installation.ts"
import { live } from "./live.ts"
import { onStore, readText, unless, writeAtomic } from "./node/disk.ts"
import { forgeTokens } from "./node/environment.ts"
import { findOnPath } from "./process/processes.ts"
import { recordVersion } from "./store/record-file.ts"

/**
 * The supervisor's receipt. A null `process` means that the last supervisor ended with sessions waiting, or was `halted`,
 * and no file that it left none. `runs` is the copy of spex that it runs, which version 1 doesn't name.
 */
const Receipt = Schema.Struct({
  version: Schema.Literal(1, 2),
  process: Schema.NullOr(ProcessIdentity),
  halted: Schema.optional(Schema.Boolean),
  runs: Schema.optional(Schema.Struct({ node: Schema.String, entry: Schema.String, recordVersion: Schema.Number }))
})
const decode = jsonDecoder(Receipt)

/** Each holds the machine awake for as long as the command after it runs. */
const sleepHolders = [
  ["caffeinate", "-i"],
  ["systemd-inhibit", "--what=idle", "--who=spex", "--why=Sessions are working"],
  ["gnome-session-inhibit", "--inhibit", "suspend", "--app-id", "spex", "--reason", "Sessions are working"]
] as const

/** The supervisor mostly waits, so its heap is kept close to what it uses, and it does without the optimising compiler. */
const nodeFlags = ["--max-semi-space-size=1", "--heap-growing-percent=30", "--no-opt"]

/** It mostly starts just as a turn does, and on a small machine its loading would hold up the agent's first request. */
const delayMs = 150

export const SupervisorLive = live(
  Supervisor,
  Effect.gen(function* () {
    const [locks, probe, processes] = yield* Effect.all([Locks, ProcessProbe, Processes])
    const [{ node, entry }, { root, stateDir }] = yield* Effect.all([Installation, Project])
    const [file, log] = [`${queueFolder(stateDir)}/supervisor.json`, `${queueFolder(stateDir)}/supervisor.log`]

    const read = Effect.sync(() =>
      Either.getOrNull(
        Either.flatMap(
          Either.try(() => readText(file) ?? ""),
          decode
        )
      )
    )
    const save = (fields: Omit<typeof Receipt.Type, "version">) =>
      onStore(file, () => writeAtomic(file, `${JSON.stringify({ version: 2, ...fields })}\n`))
    const remove = onStore(file, () => fs.rmSync(file, { force: true }))
    const exclusively = <A, E>(effect: Effect.Effect<A, E>) =>
      Effect.scoped(Effect.zipRight(locks.lock("supervisor", "10 seconds"), effect))

    const state = Effect.gen(function* () {
      const receipt = yield* read
      if (receipt === null) return "absent"
      if (receipt.process === null) return receipt.halted ? "halted" : "dormant"
      if ((yield* probe.verify(receipt.process)) === "dead") {
        return receipt.process.boot === (yield* probe.self).identity.boot ? "killed" : "halted"
      }
      // It can't read today's records, or can't start another process of its own.
      const isOutdated = !receipt.runs || receipt.runs.recordVersion < recordVersion || !isInPlace(receipt.runs)
      return isOutdated && receipt.process.pid !== process.pid ? "outdated" : "running"
    })

    const spawn = Effect.gen(function* () {
      const last = (yield* read)?.process
      if (last) yield* end(last)
      const [program = node, ...rest] = yield* processes.ownCommand
      const argv = [program, ...(program === node ? nodeFlags : []), ...rest, "internal", "supervise"]
      const request = { argv, cwd: root, env: forgeTokens(), stdout: log, stderr: log, delayMs }
      yield* processes.spawnDetached(request, (process) => save({ process, runs: { node, entry, recordVersion } }))
    })
    const startIf = (...states: ReadonlyArray<Effect.Effect.Success<typeof state>>) => {
      const isDue = Effect.map(state, (found) => found === "killed" || found === "outdated" || states.includes(found))
      return Effect.whenEffect(exclusively(Effect.whenEffect(spawn, isDue)), isDue).pipe(
        logFailure("Starting the supervisor")
      )
    }

    const isSelf = Effect.map(read, (receipt) => receipt?.process?.pid === process.pid)

    /** Only the supervisor itself is signalled, since the agents that it has launched are among its children. */
    const end = (identity: ProcessIdentity) =>
      Effect.gen(function* () {
        for (const signal of ["SIGTERM", "SIGKILL"]) {
          if ((yield* probe.verify(identity)) === "alive") unless(["ESRCH"], () => process.kill(identity.pid, signal))
          for (let waited = 0; waited < 5000; waited += 10) {
            if ((yield* probe.verify(identity)) === "dead") return
            yield* Effect.sleep(10)
          }
        }
        yield* new ProcessUnproven({ what: `the supervisor, process ${identity.pid}`, detail: "it could not be ended" })
      })

    return Supervisor.of({
      ensure: startIf("absent", "dormant", "halted"),
      revive: startIf(),
      wake: startIf("dormant"),
      isHalted: Effect.map(state, (found) => found === "halted").pipe(
        logFailureAs("Looking for the supervisor", false)
      ),
      // A holder fails at once where its service doesn't run, and there nothing puts the machine to sleep either.
      holdOffSleep: Effect.forEach(
        sleepHolders,
        ([name, ...args]) => {
          const path = findOnPath(name)
          const command = [path ?? "", ...args, "sleep", "2000000000"].map(shellWord).join(" ")
          const hold = processes.shell(`exec ${command}`, { cwd: "/", onOutput: () => Effect.void })
          return path === undefined ? Effect.void : Effect.forkScoped(hold.pipe(logFailure("Holding off sleep")))
        },
        { discard: true }
      ),
      pid: Effect.gen(function* () {
        const named = (yield* read)?.process
        return named && (yield* probe.verify(named)) === "alive" ? named.pid : null
      }),
      stop: Effect.gen(function* () {
        const receipt = yield* read
        if (receipt === null) return false
        const wasRunning = receipt.process !== null && (yield* probe.verify(receipt.process)) !== "dead"
        // The receipt stays until the supervisor has ended, so that its last writes don't start another supervisor.
        if (receipt.process !== null) yield* end(receipt.process)
        yield* save({ process: null, halted: true })
        return wasRunning
      }).pipe(exclusively),
      isSelf,
      retire: ({ sessionsWaiting }) =>
        exclusively(Effect.asVoid(Effect.whenEffect(sessionsWaiting ? save({ process: null }) : remove, isSelf)))
    })
  })
)
