import { Context, type Effect, type Scope } from "effect"
import type { FileFailed, NoCheckSandbox } from "../domain/errors/index.ts"
import type { PortRange } from "../domain/session.ts"
import type { CommitAccess } from "./git.ts"

/** Gives the shell command that runs `command` in the sandbox. With no `network`, it has a loopback of its own. */
export type Confine = (
  command: string,
  place: {
    readonly tree: string
    readonly access: CommitAccess
    readonly network: boolean
    /**
     * For a tree that outlasts the command. The command runs in the last of `folders`, and can move none of them. It
     * can't write or make anything in `sealed`, or in what `access` seals.
     */
    readonly live?: { readonly folders: ReadonlyArray<string>; readonly sealed: ReadonlyArray<string> }
  }
) => Effect.Effect<string, FileFailed>

/** For a command that the user runs, beside any check. */
export interface Visit {
  /** Once the command listens on one of these, the same port of the machine's loopback leads to it. */
  readonly ports: PortRange | null
  readonly onPort: (port: number, problem: string | null) => Effect.Effect<void>
}

/** For commands that run a worker's code. They can write only their tree, a temp folder and the project's cache. */
export class CheckSandbox extends Context.Tag("spex/CheckSandbox")<
  CheckSandbox,
  {
    /** Gives a bubblewrap that works here: the one on `PATH`, or else one of `others`. */
    readonly find: (others: ReadonlyArray<string>) => Effect.Effect<string, NoCheckSandbox>
    /**
     * Readies a path for `sealed` where an agent may be working, with a folder if it is missing. False while the
     * agent's sandbox has its placeholder there, since the seal would end when that sandbox removed it.
     */
    readonly reserve: (path: string) => Effect.Effect<boolean, FileFailed>
    /** The temp folder goes with the scope. */
    readonly open: (bubblewrap: string, visit?: Visit) => Effect.Effect<Confine, FileFailed, Scope.Scope>
  }
>() {}
