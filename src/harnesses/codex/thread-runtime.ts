/** What both Codex rows do with a thread on the shared server. */
import { Effect } from "effect"
import { LaunchFailed, NotLoggedIn } from "../../domain/errors/index.ts"
import type { Launcher, Session } from "../../domain/session.ts"
import { AppServer, Processes, Strays, type Ticket } from "../../services/index.ts"
import { requireRunnableHooks } from "./hooks.ts"
import { projectHooks } from "./thread-hooks.ts"

export const firstTurnCommand = "codex-launch"

export const resumeArg = (threadId: string) => ["resume", threadId]

export const terminalInterface = (session: Session, socket: string) => [
  ...session.launcher.command,
  ...["--remote", `unix://${socket}`, "--cd", session.worktree],
  ...resumeArg(session.nativeId ?? "")
]

export const preflight = Effect.fn("preflight")(function* (launcher: Launcher) {
  const server = yield* AppServer
  const command = yield* (yield* Processes).resolve(launcher.command)
  yield* server.ensure(command)
  const connection = yield* server.connect
  const ready = Effect.gen(function* () {
    if (!(yield* connection.loggedIn)) return yield* new NotLoggedIn({ login: "codex login" })
    yield* requireRunnableHooks(yield* projectHooks(connection, command))
  })
  // A server with nothing to do is not left behind, where it would also go on remembering that nobody is logged in.
  yield* Effect.tapError(ready, () => Effect.ignore(Effect.unlessEffect(server.stop, connection.anyThreadLoaded)))
  return { ...launcher, command }
}, Effect.scoped)

/** The one-shot process reads the prompt from the store. It is run once, whatever it returns. */
export const runFirstTurn = Effect.fn("runFirstTurn")(function* ({ id }: Session, ticket: Ticket) {
  const { exitCode, stderr } = yield* (yield* Processes).runSelf(["internal", firstTurnCommand, id, ticket.holder])
  if (exitCode !== 0)
    yield* new LaunchFailed({ sessionId: id, exitCode, detail: stderr.trim() || "it printed nothing" })
})

/**
 * Archiving is the one call that also ends the thread's shell commands, but only those that this server still tracks.
 * One that detached or outlived a killed server is found by its environment, where Codex names the root thread.
 */
export const releaseThread = Effect.fn("releaseThread")(function* ({ nativeId }: Session) {
  const server = yield* AppServer
  if (nativeId === null) return
  if ((yield* server.status).verdict !== "dead") yield* (yield* server.connect).releaseThread(nativeId)
  yield* (yield* Processes).terminate(yield* (yield* Strays).carrying("CODEX_SESSION_ID", nativeId))
}, Effect.scoped)
