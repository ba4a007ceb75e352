import { Effect } from "effect"
import {
  AgentKilled,
  DeliveryUnconfirmed,
  SpawnRefused,
  ThreadMissing,
  WorktreeMissing
} from "../../../domain/errors/index.ts"
import { errorIn } from "../../../domain/errors/transfer.ts"
import type { Message } from "../../../domain/record/outbox.ts"
import { firstPrompt } from "../../../domain/record/pending-work.ts"
import { tellRecord } from "../../../services/agent-reports.ts"
import { Files, type LoadError, logFailure, Processes, Project, SessionStore } from "../../../services/index.ts"
import { keeperCommand, keptRunPrefix } from "./names.ts"
import { post, wasObeyed } from "./orders.ts"
import { type Kept, release, requireFree } from "./owner.ts"
import { keptFolder, type Owner, stored } from "./stored.ts"

/** Says whether there is a conversation to go on with. A missing one is an error unless the agent never saved a message. */
export const requireConversation = ({ agent: { conversation }, session }: Kept) =>
  Effect.gen(function* () {
    const { id, worktree } = session
    const { nativeId } = session.agent
    if (!(yield* (yield* Files).exists(`${worktree}/.git`))) return yield* new WorktreeMissing({ sessionId: id })
    if (conversation !== null && (yield* conversation.isSaved(session))) return true
    if (nativeId === null || firstPrompt(session) !== undefined) return false
    return yield* new ThreadMissing({ sessionId: id, threadId: nativeId })
  })

const spawnKeeper = (kept: Kept, message: Message) =>
  Effect.gen(function* () {
    const [{ agent, session }, { id }] = [kept, kept.session]
    const [files, processes, { root }] = yield* Effect.all([Files, Processes, Project])
    yield* requireFree(kept)
    const isSaved = yield* requireConversation(kept)
    // An agent refuses an id that it has seen, even if it saved nothing under it.
    const nativeId = !isSaved && agent.conversation?.takesId ? yield* processes.newId : session.agent.nativeId
    const [run, log] = [`${keptRunPrefix}${yield* processes.newId}`, `${yield* keptFolder(kept)}/keeper.log`]
    const order = yield* post(kept, run, { kind: "send", message })
    yield* files.remove(log, log)
    const argv = [
      ...(yield* processes.ownCommand),
      "internal",
      keeperCommand(agent.id),
      id,
      run,
      isSaved ? "saved" : "new"
    ]
    const keeper = yield* processes.spawnDetached({ argv, cwd: root, stdout: log, stderr: log }, (process) => {
      const owner: Owner = { version: 1, kind: "keeper", run, process }
      return stored.owner
        .write(kept, owner)
        .pipe(Effect.zipRight(tellRecord(id, { kind: "runsAs", nativeId, process })), Effect.as(owner))
    })
    return { keeper, order, log }
  }).pipe(Effect.scoped)

/** Starts a keeper, and returns once its agent has the message. The caller holds the ticket. */
export const startTurn = Effect.fn("startTurn")(function* (kept: Kept, message: Message) {
  const { id: sessionId, launcher } = kept.session
  const { keeper, order, log } = yield* spawnKeeper(kept, message)
  const wasTaken = Effect.map(
    (yield* SessionStore).read(sessionId),
    ({ agent: { outbox } }) =>
      !outbox.some(({ id, state }) => id === message.id && (state === "sending" || state === "queued"))
  )
  // A keeper that is left behind would deliver a message that the caller takes for lost.
  const giveUp = Effect.unlessEffect(release(kept), wasTaken).pipe(logFailure("Ending a turn that never began"))
  if (yield* Effect.onError(wasObeyed(kept, keeper, order), () => giveUp)) return
  const said = (yield* (yield* Files).read(log)) ?? ""
  const detail = said.trim().slice(-2000) || `the process that runs ${kept.agent.name} was killed`
  if (yield* wasTaken) return yield* new DeliveryUnconfirmed({ sessionId, detail })
  yield* giveUp
  const command = launcher.command[0] ?? ""
  if (said.trim() === "") return yield* new AgentKilled({ command })
  return yield* Effect.fail(errorIn<LoadError>(said, sessionId) ?? new SpawnRefused({ command, detail }))
})
