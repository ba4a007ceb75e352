import { Effect, Exit } from "effect"
import { inTurn } from "../domain/lifecycle.ts"
import type { Session } from "../domain/session.ts"
import { amend, note, type Transition, together, unlessChanged, when } from "../domain/transition.ts"
import { describeUnlanded } from "../domain/work.ts"
import { AppServer, type Channel, type Connection, Git, Processes, Reporter } from "../services/index.ts"
import { type Fence, requireSoleOwner } from "./fence.ts"
import { endedTurn, isBusy, neverBegan } from "./observe-turn.ts"
import { livenessOf } from "./registry.ts"
import { ending } from "./turn-outcome.ts"
import { discardWorktree, isPrepared, prepareWorktree } from "./worktree.ts"

/** The first prompt's id is the session's own. */
const firstPrompt = ({ id, outbox }: Session) => outbox.find((entry) => entry.id === id)

/** The agent may have moved since launch, as it does when its Node is upgraded. The same program on `PATH` will do. */
const agentCommand = ({ launcher: { command } }: Session) =>
  Effect.flatMap(Processes, ({ resolve }) =>
    Effect.orElse(resolve(command), () => resolve([command[0]?.split("/").at(-1) ?? "", ...command.slice(1)]))
  )

/** A launch that failed before its prompt was sent gave its worktree back, or was killed while making it. */
export const restoreWorktree = (session: Session) =>
  Effect.gen(function* () {
    if (firstPrompt(session)?.state !== "queued" || (yield* isPrepared(session))) return
    // No agent has been in it, but the user may have.
    const git = yield* Git
    for (const { ref } of yield* git.rescue(session, describeUnlanded(yield* git.work(session)) !== null)) {
      yield* (yield* Reporter).notice(`What was in the unfinished worktree is saved at ${ref}.`)
    }
    yield* discardWorktree(session)
    yield* Effect.acquireRelease(prepareWorktree(session), (_, exit) =>
      Exit.isSuccess(exit) ? Effect.void : Effect.ignore(discardWorktree(session))
    )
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
  const threadId = yield* loadOrRestart(connection, channel, session)

  const wasReady = before !== "notLoaded" && threadId === recorded && (yield* livenessOf(session)) === "online"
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
