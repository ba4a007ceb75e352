import { Context, type Effect, type Scope } from "effect"
import type { FileFailed, NoCheckSandbox } from "../domain/errors/index.ts"
import type { CommitAccess } from "./git.ts"

/** Gives the shell command that runs `command` in the sandbox. With no `network`, it has a loopback of its own. */
export type Confine = (
  command: string,
  place: { readonly tree: string; readonly access: CommitAccess; readonly network: boolean }
) => Effect.Effect<string, FileFailed>

/** For commands that run a worker's code. They can write only their tree, a temp folder and the project's cache. */
export class CheckSandbox extends Context.Tag("spex/CheckSandbox")<
  CheckSandbox,
  {
    /** Gives a bubblewrap that works here: the one on `PATH`, or else one of `others`. */
    readonly find: (others: ReadonlyArray<string>) => Effect.Effect<string, NoCheckSandbox>
    /** The temp folder goes with the scope. */
    readonly open: (bubblewrap: string) => Effect.Effect<Confine, FileFailed, Scope.Scope>
  }
>() {}
