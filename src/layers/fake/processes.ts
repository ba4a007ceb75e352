import { Effect, Layer } from "effect"
import { CommandMissing } from "../../domain/errors/index.ts"
import { Processes, ProcessProbe } from "../../services/index.ts"
import { makeProbe } from "../process/table.ts"
import type { World } from "./world.ts"

export const ProcessProbeFake = ({ processes }: World) =>
  Layer.succeed(
    ProcessProbe,
    makeProbe({
      ownPid: Effect.sync(() => processes.ownPid),
      boot: Effect.sync(() => processes.boot),
      one: (pid) =>
        Effect.suspend(() =>
          processes.unreadable.has(pid)
            ? Effect.fail("permission denied")
            : Effect.succeed(processes.table.get(pid) ?? null)
        ),
      all: Effect.sync(() => [...processes.table.values()])
    })
  )

/** What running `spex` itself does. */
export type RunSelf = (args: ReadonlyArray<string>) => Effect.Effect<{ exitCode: number; stderr: string }>

export const ProcessesFake = ({ processes, nextId, step, shellCommands }: World, runSelf: RunSelf) =>
  Layer.effect(
    Processes,
    Effect.map(ProcessProbe, (probe) =>
      Processes.of({
        newId: Effect.sync(nextId),
        resolve: (argv) =>
          Effect.suspend(() => {
            const [command = ""] = argv
            return processes.missingCommands.has(command) ? new CommandMissing({ command }) : Effect.succeed(argv)
          }),
        run: () => Effect.as(step("processes.run"), { exitCode: 0, stdout: "", stderr: "" }),
        shell: (command) => Effect.map(step("processes.shell"), () => shellCommands.push(command) && 0),
        loadSelf: (args) => Effect.succeed(Effect.flatMap(step("processes.runSelf"), () => runSelf(args))),
        cue: Effect.succeed(true),
        spawnDetached: ({ argv }, record) =>
          Effect.flatMap(step("processes.spawn"), () => {
            const identity = processes.start(argv[0] ?? "")
            return Effect.onError(record(identity), () => Effect.sync(() => processes.table.delete(identity.pid)))
          }),
        terminate: (identities) =>
          Effect.gen(function* () {
            for (const root of identities) {
              if ((yield* probe.verify(root)) !== "alive") continue
              for (const { pid } of [root, ...(yield* probe.family(root))]) {
                processes.signalled.push(pid)
                processes.table.delete(pid)
              }
            }
          })
      })
    )
  )
