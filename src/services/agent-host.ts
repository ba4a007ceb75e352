import { Context, type Effect, type Scope } from "effect"
import type { FileFailed, SpawnRefused } from "../domain/errors/index.ts"

export interface HostedSpawn {
  readonly argv: ReadonlyArray<string>
  readonly cwd: string
  /** Added to the caller's environment, which is first cleared of any session's identity. */
  readonly env: Readonly<Record<string, string>>
}

export interface Exit {
  readonly exitCode: number
  /** The end of what the program wrote on standard error. */
  readonly errors: string
}

/** A program that speaks in lines on its standard input and output. */
export interface Hosted {
  readonly pid: number
  readonly writeLine: (line: string) => Effect.Effect<void>
  /** Succeeds once the program has exited and its last line has been passed on. */
  readonly exited: Effect.Effect<Exit>
  /** SIGTERM, then SIGKILL. */
  readonly end: Effect.Effect<void>
}

/** A program in memory, for the fakes. */
export interface FakeProgram {
  /** What it prints when it is run to its end with these arguments. */
  readonly answer: (args: ReadonlyArray<string>) => string
  readonly host: (spawn: HostedSpawn, onLine: (line: string) => void) => Effect.Effect<Hosted, never, Scope.Scope>
}

/** What a driver needs when spex itself is the parent of an agent's process. */
export class AgentHost extends Context.Tag("spex/AgentHost")<
  AgentHost,
  {
    /** The program is ended with the scope. */
    readonly start: (
      spawn: HostedSpawn,
      onLine: (line: string) => void
    ) => Effect.Effect<Hosted, SpawnRefused, Scope.Scope>
    /** Removes the empty files that a killed sandbox had mounted over. A folder reached through a link is left alone. */
    readonly removeMountPoints: (folder: string) => Effect.Effect<void, FileFailed>
  }
>() {}

/** Where a fake program is installed. */
export interface FakeMachine {
  readonly programs: Map<string, FakeProgram>
  readonly files: Map<string, string>
  readonly processes: {
    readonly table: Map<number, unknown>
    readonly start: (name: string) => { readonly pid: number }
  }
}
