import { Effect, Fiber, Layer } from "effect"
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

const ownProgram = "/bin/spex"

/** What running `spex` itself does. */
export type RunSelf = (args: ReadonlyArray<string>) => Effect.Effect<{ exitCode: number; stderr: string }>

export const ProcessesFake = (world: World, runSelf: RunSelf) => {
  const { processes, nextId, step, shellCommands, git, programs } = world
  return Layer.effect(
    Processes,
    Effect.map(ProcessProbe, (probe) =>
      Processes.of({
        newId: Effect.sync(nextId),
        resolve: (argv) =>
          Effect.suspend(() => {
            const [command = ""] = argv
            return processes.missingCommands.has(command) ? new CommandMissing({ command }) : Effect.succeed(argv)
          }),
        ownCommand: Effect.succeed([ownProgram]),
        run: ([program = "", ...args]) =>
          Effect.map(step("processes.run"), () => ({
            exitCode: 0,
            stdout: programs.get(program)?.answer(args) ?? "",
            stderr: ""
          })),
        shell: (command, { cwd, onOutput }) =>
          Effect.gen(function* () {
            yield* step("processes.shell")
            shellCommands.push(command)
            const { exitCode, output } = yield* world.shell(
              command,
              git.filesAt(git.trials.get(cwd) ?? git.headOf(cwd))
            )
            if (output) yield* onOutput(output)
            return exitCode
          }),
        loadSelf: (args) => Effect.succeed(Effect.flatMap(step("processes.runSelf"), () => runSelf(args))),
        cue: Effect.succeed(true),
        spawnDetached: ({ argv: [program = "", ...args] }, record) =>
          Effect.gen(function* () {
            yield* step("processes.spawn")
            const identity = processes.start(program)
            const exit = Effect.sync(() => processes.table.delete(identity.pid))
            const recorded = yield* Effect.onError(record(identity), () => exit)
            if (program !== ownProgram) return recorded
            processes.running.set(
              identity.pid,
              yield* Effect.forkDaemon(Effect.ensuring(Effect.interruptible(runSelf(args)), exit))
            )
            return recorded
          }),
        terminate: (identities) =>
          Effect.gen(function* () {
            for (const root of identities) {
              if ((yield* probe.verify(root)) !== "alive") continue
              for (const { pid } of [root, ...(yield* probe.family(root))]) {
                processes.signalled.push(pid)
                yield* Fiber.interrupt(processes.running.get(pid) ?? Fiber.void)
                processes.table.delete(pid)
              }
            }
          })
      })
    )
  )
}
