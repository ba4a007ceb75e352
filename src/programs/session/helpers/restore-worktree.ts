import { Effect, Exit } from "effect"
import { inTurn } from "../../../domain/lifecycle.ts"
import type { Session } from "../../../domain/session.ts"
import { amend, note, type Transition, together, unlessChanged, when } from "../../../domain/transition.ts"
import { AppServer, type Channel, type Connection, Files, Git, Processes, Reporter } from "../../../services/index.ts"
import { type Fence, requireSoleOwner } from "../../../harnesses/codex/fence.ts"
import { migrateBetweenTurns } from "./migrate.ts"
import { endedTurn, isBusy, neverBegan } from "../../../harnesses/codex/turn-end.ts"
import { livenessOf } from "../../helpers/registry.ts"
import { ending } from "../../helpers/turn-outcome.ts"
import { discardWorktree, isPrepared, prepareWorktree, wasPrepared } from "./worktree.ts"

/** The first prompt's id is the session's own. */
const firstPrompt = ({ id, outbox }: Session) => outbox.find((entry) => entry.id === id)

/** The agent may have moved since launch, as it does when its Node is upgraded. The same program on `PATH` will do. */
const agentCommand = ({ launcher: { command } }: Session) =>
  Effect.flatMap(Processes, ({ resolve }) =>
    Effect.orElse(resolve(command), () => resolve([command[0]?.split("/").at(-1) ?? "", ...command.slice(1)]))
  )

/**
 * Makes the worktree again from the session's branch. It may have been deleted by hand. Or a launch failed before its
 * prompt was sent, and gave it back or was killed while making it.
 */
export const restoreWorktree = (session: Session) =>
  Effect.gen(function* () {
    const [git, files, { notice }] = yield* Effect.all([Git, Files, Reporter])
    if (yield* isPrepared(session)) return
    const isUnstarted = firstPrompt(session)?.state === "queued"
    const isThere = yield* files.exists(session.worktree)
    if (isThere && !isUnstarted && (yield* wasPrepared(session))) return
    yield* git.requireOurs(session)
    yield* git.migrate(session)
    // The user may have worked in what is left of it.
    const work = yield* git.work(session)
    for (const { ref } of yield* git.rescue(session, work.uncommitted.length > 0)) {
      yield* notice(`What its old worktree held outside the branch is saved at ${ref}.`)
    }
    yield* Effect.tapError(prepareWorktree(session), () =>
      isUnstarted && work.ahead === 0 ? Effect.ignore(discardWorktree(session)) : Effect.void
    )
    if (!isUnstarted) yield* notice(`Its worktree was gone, and has been made again from ${session.branch}.`)
  })

/** Gives the thread's id, which is a new one only if Codex never saved the first prompt. */
const loadOrRestart = (connection: Connection, channel: Channel, session: Session) =>
  Effect.gen(function* () {
    const settings = yield* channel.settings(connection, session)
    const threadId = session.nativeId
    if (threadId === null) return yield* connection.startThread(settings)
    return yield* connection.loadThread(threadId, settings).pipe(
      Effect.as(threadId),
      Effect.catchTag("ThreadMissing", (missing) =>
        Effect.if(firstPrompt(session) !== undefined, {
          onTrue: () => connection.startThread(settings),
          onFalse: () => missing
        })
      )
    )
  })

/** Spawns the server if it is absent and loads the thread. It writes nothing, and gives the write that would publish it. */
export const revive = Effect.fn("revive")(function* (session: Session, channel: Channel) {
  const server = yield* AppServer
  const { id: owner, nativeId: recorded } = session
  // Loading a thread applies this session's settings to it, so it must not be another session's.
  if (recorded !== null) yield* requireSoleOwner({ threadId: recorded, owner, recorded })
  yield* (yield* Reporter).progress("Starting the server")
  const launcher = { ...session.launcher, command: yield* agentCommand(session) }
  const generation = yield* server.ensure(launcher.command)
  const connection = yield* server.connect

  const before = recorded === null ? "notLoaded" : yield* connection.threadState(recorded)
  const died =
    !inTurn(session) || isBusy(before)
      ? null
      : recorded === null
        ? neverBegan
        : yield* endedTurn(connection, session, recorded, before)
  const migrated = yield* migrateBetweenTurns(connection, session)
  const threadId = yield* loadOrRestart(connection, channel, session)

  const wasReady =
    before !== "notLoaded" && !migrated && threadId === recorded && (yield* livenessOf(session)) === "online"
  const revived = { ...session, launcher, nativeId: threadId }
  const process = wasReady
    ? session.process
    : yield* Effect.acquireRelease(
        Effect.zipRight(channel.dismiss(session), channel.present(revived, generation.socket)),
        (shown, exit) =>
          Exit.isSuccess(exit) ? Effect.void : Effect.ignore(channel.dismiss({ ...revived, process: shown }))
      )

  const restarted = threadId === recorded ? null : "Codex never saved the first prompt, so this is a new thread."
  const publication: Transition = together(
    ...(died === null ? [] : [unlessChanged(session, yield* ending(session, died))]),
    when(() => !wasReady, amend({ stopped: false, launcher, nativeId: threadId, process }), note("resumed", restarted))
  )
  return { connection, claim: { generation, threadId, owner, recorded } satisfies Fence, publication, restarted }
})
