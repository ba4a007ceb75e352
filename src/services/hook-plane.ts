import { Context, type Effect } from "effect"
import type { Declaration } from "../domain/declaration.ts"
import type { FileFailed } from "../domain/errors/index.ts"
import type { Verdict } from "../domain/record/landing-state.ts"
import type { Session } from "../domain/record/session.ts"

export type Declarer = Pick<Session, "worktree" | "cwd" | "origin"> & {
  readonly agent: Pick<Session["agent"], "nativeId">
}

/** The path between an agent and spex: the scripts that its hooks and shell run, and what it leaves for the gates. */
export class HookPlane extends Context.Tag("spex/HookPlane")<
  HookPlane,
  {
    /** How a worker runs spex whatever its `PATH`, quoted for a shell. */
    readonly workerCommand: string
    /** Points the scripts at this Node and this spex. Says whether they were out of date. */
    readonly install: Effect.Effect<boolean, FileFailed>
    readonly isCurrent: Effect.Effect<boolean, FileFailed>
    /** Removes the scripts and all that goes with them, once no project needs them. */
    readonly uninstall: Effect.Effect<void, FileFailed>
    /** Runs inside the sandbox. A null `nativeId` declares for the session that owns the tree. */
    readonly declare: (by: Omit<Declarer, "origin">, declaration: Declaration) => Effect.Effect<void, FileFailed>
    /** Anything but a small, regular, well-formed file counts as no declaration. */
    readonly declaration: (by: Declarer) => Effect.Effect<Declaration | null>
    /** For a reviewer, which runs this inside the sandbox. False if the tree is not a reviewer's. */
    readonly leaveVerdict: (worktree: string, verdict: Verdict) => Effect.Effect<boolean, FileFailed>
    readonly verdict: (worktree: string) => Effect.Effect<Verdict | null>
    readonly retract: (by: Declarer) => Effect.Effect<void, FileFailed>
    /** For a failure that no record could take. It never fails itself. */
    readonly logFailure: (line: string) => Effect.Effect<void>
    readonly failures: Effect.Effect<ReadonlyArray<string>, FileFailed>
    readonly clearFailures: Effect.Effect<void, FileFailed>
  }
>() {}
