import { Context, type Effect, type Scope } from "effect"
import type { CommandMissing, ProcessUnproven, SpawnRefused } from "../domain/errors/index.ts"
import type { ProcessIdentity } from "../domain/process.ts"

export interface DetachedSpawn {
  readonly argv: ReadonlyArray<string>
  readonly cwd: string
  /** Added to the caller's environment, which is first cleared of any session's identity. */
  readonly env?: Readonly<Record<string, string | undefined>>
  readonly stdout: string
  readonly stderr: string
  /** How long the program waits before it starts. It has its identity, and can be ended, from the first. */
  readonly delayMs?: number
}

export class Processes extends Context.Tag("spex/Processes")<
  Processes,
  {
    readonly newId: Effect.Effect<string>
    /** The command that runs spex: this copy, or once that has been removed, the one that hooks run. */
    readonly ownCommand: Effect.Effect<ReadonlyArray<string>>
    /** Makes a command's program absolute: from `PATH`, or from the main checkout if it has a slash in it. */
    readonly resolve: (command: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<string>, CommandMissing>
    /** Runs a program to its end, in the same environment as a detached one. */
    readonly run: (
      argv: ReadonlyArray<string>,
      options: { readonly cwd: string; readonly input?: string }
    ) => Effect.Effect<{ readonly exitCode: number; readonly stdout: string; readonly stderr: string }, SpawnRefused>
    /**
     * Runs a shell command, passing on its output as it comes. Its process group ends when it does, or when this
     * process does, however that happens.
     */
    readonly shell: (
      command: string,
      options: {
        readonly cwd: string
        readonly env?: Readonly<Record<string, string>>
        readonly onOutput: (text: string) => Effect.Effect<void>
      }
    ) => Effect.Effect<number, SpawnRefused>
    /**
     * Starts one of spex's internal commands, which must wait for `cue`. Gives the step that cues it and waits for its
     * end, where a signal reads as 128 plus its number. Without that step, it is ended with the scope.
     */
    readonly loadSelf: (
      args: ReadonlyArray<string>
    ) => Effect.Effect<Effect.Effect<{ readonly exitCode: number; readonly stderr: string }>, SpawnRefused, Scope.Scope>
    /** For a process that `loadSelf` started: waits to be let go. False if its parent has given up or been killed. */
    readonly cue: Effect.Effect<boolean>
    /**
     * The one way to start a process that outlives the command. The program runs only once `record` has succeeded, so
     * no kill can leave a process that nothing names.
     */
    readonly spawnDetached: <A, E, R>(
      spawn: DetachedSpawn,
      record: (identity: ProcessIdentity) => Effect.Effect<A, E, R>
    ) => Effect.Effect<A, E | SpawnRefused | ProcessUnproven, R>
    /** Ends those that are proven alive, with their families: SIGTERM, then SIGKILL. */
    readonly terminate: (identities: ReadonlyArray<ProcessIdentity>) => Effect.Effect<void, ProcessUnproven>
  }
>() {}
