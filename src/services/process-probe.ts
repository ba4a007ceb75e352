import { Context, type Effect } from "effect"
import type { ProcessUnproven } from "../domain/errors/index.ts"
import type { Aliveness, ProcessIdentity } from "../domain/process.ts"

export interface ProcessInfo {
  readonly identity: ProcessIdentity
  readonly parent: number
  readonly name: string
}

export class ProcessProbe extends Context.Tag("spex/ProcessProbe")<
  ProcessProbe,
  {
    readonly self: Effect.Effect<ProcessInfo, ProcessUnproven>
    /** Null when no process has the PID, or only a zombie. */
    readonly inspect: (pid: number) => Effect.Effect<ProcessInfo | null, ProcessUnproven>
    readonly verify: (identity: ProcessIdentity) => Effect.Effect<Aliveness>
    /** A live process's descendants and the rest of the group that it leads. Empty unless it is proven alive. */
    readonly family: (identity: ProcessIdentity) => Effect.Effect<ReadonlyArray<ProcessIdentity>, ProcessUnproven>
  }
>() {}
