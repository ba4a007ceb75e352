/** Starting a session's thread on the shared server, and releasing it. */
import { Effect } from "effect"
import { LaunchFailed, PaneFailed } from "../../domain/errors/index.ts"
import { errorIn } from "../../domain/errors/transfer.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import type { Session } from "../../domain/record/session.ts"
import { tellEnded, tellRecord } from "../../services/agent-reports.ts"
import type { Ticket } from "../../services/index.ts"
import { AppServer, logFailure, Processes, SessionStore, type StartError, Strays } from "../../services/index.ts"
import type { Connection } from "./client/contract.ts"
import { firstTurnCommand } from "./first-turn-command.ts"
import { requireRunnableHooks } from "./hooks.ts"
import { requireCurrentLogin } from "./login.ts"
import { openPane } from "./pane.ts"
import { readProfile, withProfileModel } from "./profile.ts"
import { projectHooks } from "./thread-hooks.ts"
import { requireSupported, requireVersion } from "./version.ts"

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
      return withProfileModel(launcher, yield* readProfile(connection, launcher))
    })
    // A server with nothing to do is not left behind.
    return yield* Effect.tapError(ready, () => stopIfUnused.pipe(logFailure("Stopping an unused server")))
  }).pipe(Effect.scoped)
  // If the server that was refused has been stopped, the next one has today's login and today's Codex.
  return yield* Effect.retry(attempt, {
    times: 1,
    while: ({ _tag }) => _tag === "LoginChanged" || _tag === "AgentTooOld"
  })
})

/** The one-shot process reads the prompt from the store. It is run once, whatever it returns. */
export const standBy = ({ sessionId: id, holder }: Ticket) =>
  Effect.gen(function* () {
    const runFirstTurn = yield* (yield* Processes).loadSelf(["internal", firstTurnCommand, id, holder])
    return Effect.gen(function* () {
      const { exitCode, stderr } = yield* runFirstTurn
      if (exitCode === 0) return
      const raised = errorIn<StartError>(stderr, id)
      const detail = raised?.summary ?? (stderr.trim() || "it printed nothing")
      const failed = new LaunchFailed({ sessionId: id, exitCode, detail })
      yield* tellEnded(id, { kind: "failed", detail: failed.summary })
      return yield* Effect.fail(raised ?? failed)
    })
  })

/** Opens Codex's interface on a thread that has just been started. */
export const showInPane = (sessionId: SessionId) =>
  Effect.gen(function* () {
    const [store, server] = yield* Effect.all([SessionStore, AppServer])
    const process = yield* Effect.mapError(
      openPane(yield* store.read(sessionId), (yield* server.prove).socket),
      (cause) => new PaneFailed({ sessionId, detail: cause.summary, cause })
    )
    yield* tellRecord(sessionId, { kind: "runsAs", process })
  })

/** A command that detached or outlived its server is found by its environment, where Codex names the root thread. */
export const endStrays = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const threads = sessions.flatMap(({ agent: { nativeId } }) => nativeId ?? [])
    yield* (yield* Processes).terminate(yield* (yield* Strays).carrying("CODEX_SESSION_ID", ...threads))
  })

/** Archiving is the one call that also ends the thread's shell commands, but only those that this server still tracks. */
export const releaseThread = Effect.fn("releaseThread")(function* (session: Session) {
  const server = yield* AppServer
  if (session.agent.nativeId === null) return
  if ((yield* server.status).verdict !== "dead") yield* (yield* server.connect).releaseThread(session.agent.nativeId)
  yield* endStrays([session])
}, Effect.scoped)

export const stopIfUnused = Effect.gen(function* () {
  const server = yield* AppServer
  if ((yield* server.status).verdict !== "alive") return
  yield* Effect.unlessEffect(server.stop, (yield* server.connect).anyThreadLoaded)
}).pipe(Effect.scoped)
