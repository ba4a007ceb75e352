/** What both Codex rows do with a thread on the shared server. */
import { Effect } from "effect"
import { LaunchFailed } from "../../domain/errors/index.ts"
import { errorIn } from "../../domain/errors/transfer.ts"
import type { Launcher, Session } from "../../domain/session.ts"
import { AppServer, type Connection, Processes, Strays, type Ticket } from "../../services/index.ts"
import { requireRunnableHooks } from "./hooks.ts"
import { requireCurrentLogin } from "./login.ts"
import { projectHooks } from "./thread-hooks.ts"
import { requireSupported, requireVersion } from "./version.ts"

export const firstTurnCommand = "codex-launch"

export const resumeArg = (threadId: string) => ["resume", threadId]

export const terminalInterface = (session: Session, socket: string) => [
  ...session.launcher.command,
  ...["--remote", `unix://${socket}`, "--cd", session.worktree],
  ...resumeArg(session.nativeId ?? "")
]

export const requireReady = (connection: Connection, { command }: Launcher) =>
  Effect.zipRight(requireVersion(connection.version), requireCurrentLogin(connection, command))

export const preflight = Effect.fn("preflight")(function* (chosen: Launcher) {
  const server = yield* AppServer
  const launcher = { ...chosen, command: yield* (yield* Processes).resolve(chosen.command) }
  const attempt = Effect.gen(function* () {
    if ((yield* server.status).verdict === "dead") yield* requireSupported(launcher.command)
    yield* server.ensure(launcher.command)
    const connection = yield* server.connect
    const ready = Effect.gen(function* () {
      yield* requireReady(connection, launcher)
      yield* requireRunnableHooks(yield* projectHooks(connection, launcher.command))
    })
    // A server with nothing to do is not left behind.
    yield* Effect.tapError(ready, () => Effect.ignore(Effect.unlessEffect(server.stop, connection.anyThreadLoaded)))
  }).pipe(Effect.scoped)
  // If the server that was refused has been stopped, the next one has today's login and today's Codex.
  yield* Effect.retry(attempt, { times: 1, while: ({ _tag }) => _tag === "LoginChanged" || _tag === "AgentTooOld" })
  return launcher
})

/** The one-shot process reads the prompt from the store. It is run once, whatever it returns. */
export const runFirstTurn = Effect.fn("runFirstTurn")(function* ({ id }: Session, ticket: Ticket) {
  const { exitCode, stderr } = yield* (yield* Processes).runSelf(["internal", firstTurnCommand, id, ticket.holder])
  if (exitCode === 0) return
  const cause = errorIn(stderr, id)
  const detail = cause?.summary ?? (stderr.trim() || "it printed nothing")
  yield* new LaunchFailed({ sessionId: id, exitCode, detail, ...(cause && { cause }) })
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
