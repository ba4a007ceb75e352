import { Context, type Effect } from "effect"
import type { ProcessUnproven } from "../domain/errors/index.ts"
import type { ProcessIdentity } from "../domain/process.ts"

/** Finds a session's processes after their parent has died, when only the environment that they inherited names it. */
export class Strays extends Context.Tag("spex/Strays")<
  Strays,
  {
    /** Those with any of these values, but never the caller itself. Empty on a system that doesn't show environments. */
    readonly carrying: (
      variable: string,
      ...values: ReadonlyArray<string>
    ) => Effect.Effect<ReadonlyArray<ProcessIdentity>, ProcessUnproven>
  }
>() {}
