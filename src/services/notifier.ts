import { Context, type Effect } from "effect"
import type { FileFailed } from "../domain/errors/index.ts"
import type { SessionView } from "../domain/record/view.ts"

export class Notifier extends Context.Tag("spex/Notifier")<
  Notifier,
  {
    /** Keeps the command in the store. A hook can't read it from the checkout, which an agent may be able to write. */
    readonly pin: (command: string | null) => Effect.Effect<void, FileFailed>
    /** Starts the pinned command, if any, and neither waits for it nor fails. */
    readonly notify: (session: SessionView) => Effect.Effect<void>
  }
>() {}
