/** Starts the supervisor, and keeps the receipt that names it. */

import * as fs from "node:fs"
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import { ProcessUnproven } from "../domain/errors/index.ts"
import { ProcessIdentity } from "../domain/process.ts"
import { queueFolder } from "../domain/state-paths.ts"
import {
  Installation,
  logFailure,
  Processes,
  ProcessProbe,
  Project,
  SessionStore,
  Supervisor
} from "../services/index.ts"
import { live } from "./live.ts"
import { onStore, readText, unless, writeAtomic } from "./node/disk.ts"
import { forgeTokens } from "./node/environment.ts"

/**
 * The supervisor's receipt. A null `process` means that the last supervisor ended with sessions waiting, and no file
 * that it left none.
 */
const decode = jsonDecoder(Schema.Struct({ version: Schema.Literal(1), process: Schema.NullOr(ProcessIdentity) }))

/** The supervisor mostly waits, so it is given a small heap for new objects. */
const nodeFlags = ["--max-semi-space-size=1"]

/** It mostly starts just as a turn does, and on a small machine its loading would hold up the agent's first request. */
const delayMs = 150

export const SupervisorLive = live(
  Supervisor,
  Effect.gen(function* () {
    const [store, probe, processes] = yield* Effect.all([SessionStore, ProcessProbe, Processes])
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
    const save = (process: ProcessIdentity | null) =>
      onStore(file, () => writeAtomic(file, `${JSON.stringify({ version: 1, process })}\n`))
    const remove = onStore(file, () => fs.rmSync(file, { force: true }))
    const exclusively = <A, E>(effect: Effect.Effect<A, E>) =>
      Effect.scoped(Effect.zipRight(store.lock("supervisor", "10 seconds"), effect))

    const state = Effect.gen(function* () {
      const receipt = yield* read
      if (receipt === null) return "absent"
      if (receipt.process === null) return "dormant"
      if ((yield* probe.verify(receipt.process)) !== "dead") return "running"
      return receipt.process.boot === (yield* probe.self).identity.boot ? "killed" : "absent"
    })

    const argv = [node, ...nodeFlags, entry, "internal", "supervise"]
    const spawn = Effect.suspend(() =>
      processes.spawnDetached({ argv, cwd: root, env: forgeTokens(), stdout: log, stderr: log, delayMs }, save)
    )

    const startIf = (...states: ReadonlyArray<Effect.Effect.Success<typeof state>>) => {
      const isDue = Effect.map(state, (found) => states.includes(found))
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
      ensure: startIf("absent", "dormant", "killed"),
      revive: startIf("killed"),
      wake: startIf("killed", "dormant"),
      pid: Effect.gen(function* () {
        const named = (yield* read)?.process
        return named && (yield* probe.verify(named)) === "alive" ? named.pid : null
      }),
      stop: Effect.gen(function* () {
        const receipt = yield* read
        if (receipt === null) return
        // The receipt stays until the supervisor has ended, so that its last writes don't start another supervisor.
        if (receipt.process !== null) yield* end(receipt.process)
        yield* remove
      }).pipe(exclusively),
      isSelf,
      retire: ({ sessionsWaiting }) =>
        exclusively(Effect.asVoid(Effect.whenEffect(sessionsWaiting ? save(null) : remove, isSelf)))
    })
  })
)
