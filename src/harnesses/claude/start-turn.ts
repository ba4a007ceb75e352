import { Effect } from "effect"
import {
  AgentKilled,
  DeliveryUnconfirmed,
  SpawnRefused,
  ThreadMissing,
  WorktreeMissing
} from "../../domain/errors/index.ts"
import { errorIn } from "../../domain/errors/transfer.ts"
import type { Message } from "../../domain/record/outbox.ts"
import { firstPrompt } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { tellEnded, tellRecord } from "../../services/agent-reports.ts"
import {
  type Driver,
  Files,
  type LoadError,
  logFailure,
  Processes,
  Project,
  SessionStore
} from "../../services/index.ts"
import { keeperCommand, keptRunPrefix } from "./hooks.ts"
import { post, wasObeyed } from "./orders.ts"
import { release, requireFree } from "./owner.ts"
import { isConversationSaved } from "./saved.ts"
import { type Owner, runFiles, stored } from "./stored.ts"

/**
 * Says whether there is a conversation to go on with. A missing one is an error unless Claude Code never saved a
 * message.
 */
export const requireConversation = (session: Session) =>
  Effect.gen(function* () {
    const { id, worktree } = session
    const { nativeId } = session.agent
    if (!(yield* (yield* Files).exists(`${worktree}/.git`))) return yield* new WorktreeMissing({ sessionId: id })
    if (yield* isConversationSaved(session)) return true
    if (nativeId === null || firstPrompt(session) !== undefined) return false
    return yield* new ThreadMissing({ sessionId: id, threadId: nativeId })
  })

const spawnKeeper = (session: Session, message: Message) =>
  Effect.gen(function* () {
    const { id } = session
    const [files, processes, { root }] = yield* Effect.all([Files, Processes, Project])
    yield* requireFree(session)
    const isSaved = yield* requireConversation(session)
    // Claude Code refuses an id that it has seen, even if it saved nothing under it.
    const nativeId = isSaved ? session.agent.nativeId : yield* processes.newId
    const [run, { log }] = [`${keptRunPrefix}${yield* processes.newId}`, yield* runFiles(id)]
    const order = yield* post(id, run, { kind: "send", message })
    yield* files.remove(log, log)
    const argv = [...(yield* processes.ownCommand), "internal", keeperCommand, id, run, isSaved ? "saved" : "new"]
    const keeper = yield* processes.spawnDetached({ argv, cwd: root, stdout: log, stderr: log }, (process) => {
      const owner: Owner = { version: 1, kind: "keeper", run, process }
      return stored.owner
        .write(id, owner)
        .pipe(Effect.zipRight(tellRecord(id, { kind: "runsAs", nativeId, process })), Effect.as(owner))
    })
    return { keeper, order, log }
  }).pipe(Effect.scoped)

/** Starts a keeper, and returns once its Claude Code has the message. The caller holds the ticket. */
export const startTurn = Effect.fn("startTurn")(function* (session: Session, message: Message) {
  const { id: sessionId } = session
  const { keeper, order, log } = yield* spawnKeeper(session, message)
  const wasTaken = Effect.map(
    (yield* SessionStore).read(sessionId),
    ({ agent: { outbox } }) =>
      !outbox.some(({ id, state }) => id === message.id && (state === "sending" || state === "queued"))
  )
  // A keeper that is left behind would deliver a message that the caller takes for lost.
  const giveUp = Effect.unlessEffect(release(session), wasTaken).pipe(logFailure("Ending a turn that never began"))
  if (yield* Effect.onError(wasObeyed(sessionId, keeper, order), () => giveUp)) return
  const said = (yield* (yield* Files).read(log)) ?? ""
  const detail = said.trim().slice(-2000) || "the process that runs Claude Code was killed"
  if (yield* wasTaken) return yield* new DeliveryUnconfirmed({ sessionId, detail })
  yield* giveUp
  const command = session.launcher.command[0] ?? ""
  if (said.trim() === "") return yield* new AgentKilled({ command })
  return yield* Effect.fail(errorIn<LoadError>(said, sessionId) ?? new SpawnRefused({ command, detail }))
})

export const start: Driver["start"] = ({ session, prompt }) =>
  Effect.tapError(startTurn(session, prompt), ({ summary }) =>
    tellEnded(session.id, { kind: "failed", detail: summary })
  )
