/** Codex's own terminal interface, on a thread of the shared server. */

import { Effect } from "effect"
import type { NativeId } from "../../domain/ids.ts"
import { compare } from "../../domain/process.ts"
import type { Session } from "../../domain/record/session.ts"
import { withFields } from "../../domain/record/session.ts"
import { logFailure, Panes, Processes, SessionStore } from "../../services/index.ts"

export const resumeArg = (threadId: NativeId) => ["resume", threadId]

/**
 * The interface is left to use the thread's own folder. Given `--cd`, it would ask the user to trust each worktree, and
 * save the answer.
 */
export const terminalInterface = (session: Session, socket: string) => [
  ...session.launcher.command,
  ...["--remote", `unix://${socket}`],
  ...resumeArg(session.agent.nativeId ?? "")
]

export const openPane = (session: Session, socket: string) =>
  Effect.flatMap(Panes, (panes) =>
    Effect.zipRight(panes.require, panes.open(session.id, terminalInterface(session, socket), session.worktree))
  )

export const closePane = Effect.fn("closePane")(function* ({ id, agent: { process } }: Session) {
  yield* (yield* Processes).terminate(process === null ? [] : [process])
  yield* (yield* Panes).close(id)
})

/**
 * Replaces the session's pane. The new one is closed with the scope unless the stored record names it by then, so an
 * interrupt just after a resume's commit leaves it open.
 */
export const reopenPane = (session: Session, socket: string) =>
  Effect.acquireRelease(Effect.zipRight(closePane(session), openPane(session, socket)), (process) =>
    Effect.gen(function* () {
      const stored = (yield* (yield* SessionStore).read(session.id)).agent.process
      if (compare(process, stored) === "dead") yield* closePane(withFields(session, { agent: { process } }))
    }).pipe(logFailure("Closing the pane of a resume that failed"))
  )
