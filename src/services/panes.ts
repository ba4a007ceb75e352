import { Context, type Effect } from "effect"
import type { CommandMissing, ProcessUnproven, SpawnRefused } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import type { ProcessIdentity } from "../domain/process.ts"

/** Terminals that outlive the command, one for each session, on the project's private tmux socket. */
export class Panes extends Context.Tag("spex/Panes")<
  Panes,
  {
    readonly require: Effect.Effect<void, CommandMissing>
    /** Replaces any pane that the session has, and gives the new one's process. */
    readonly open: (
      sessionId: SessionId,
      argv: ReadonlyArray<string>,
      cwd: string
    ) => Effect.Effect<ProcessIdentity, SpawnRefused | ProcessUnproven>
    readonly close: (sessionId: SessionId) => Effect.Effect<void>
    /** The command that joins the pane from a terminal. */
    readonly attachCommand: (sessionId: SessionId) => ReadonlyArray<string>
  }
>() {}
