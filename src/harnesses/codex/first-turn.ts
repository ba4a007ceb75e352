import { Effect } from "effect"
import { withinDeadline } from "../../domain/fence-deadline.ts"
import { queuedIn } from "../../domain/record/outbox.ts"
import { tellRecord } from "../../services/agent-reports.ts"
import type { Ticket } from "../../services/index.ts"
import { AppServer, Locks, Processes, SessionStore } from "../../services/index.ts"
import { awaitSaved, steerOrStartTurn } from "./delivery.ts"
import { proveFence } from "./fence.ts"
import { requireProxy, threadSettings } from "./thread-settings.ts"

/** The one-shot launch process: starts the thread, sends the stored prompt once, and waits until Codex has saved it. */
export const firstTurn = Effect.fn("firstTurn")(function* (parent: Ticket) {
  const [locks, store, server] = yield* Effect.all([Locks, SessionStore, AppServer])
  // The wait is used to load what a connection needs. That connection is not kept, as `setup` may take minutes.
  const warmUp = Effect.zipRight(Effect.exit(Effect.scoped(server.connect)), Effect.never)
  if (!(yield* Effect.raceFirst((yield* Processes).cue, warmUp))) return
  const { sessionId } = yield* locks.joinTicket(parent)
  const session = yield* store.read(sessionId)
  const [prompt] = queuedIn(session, yield* store.timeline(sessionId))
  if (prompt === undefined || session.agent.nativeId !== null) return

  const generation = yield* server.prove
  const connection = yield* server.connect
  const settings = yield* threadSettings(connection, session)
  const threadId = yield* connection.startThread(settings)
  yield* requireProxy(connection, threadId, settings)
  // Hooks find the session by its thread, so the id is stored before the turn can fire any.
  yield* tellRecord(sessionId, { kind: "runsAs", nativeId: threadId })
  yield* withinDeadline(sessionId)(
    proveFence(connection, { generation, threadId, owner: sessionId, recorded: threadId })
  )

  const thread = { connection, sessionId, threadId }
  yield* tellRecord(sessionId, { kind: "accepted", message: prompt, state: "started", turnId: null })
  const { state, turnId } = yield* Effect.tapErrorTag(steerOrStartTurn(thread, prompt), "RpcFailed", () =>
    tellRecord(sessionId, { kind: "lookedFor", checked: [prompt.id], saved: new Set() })
  )
  yield* tellRecord(sessionId, { kind: "accepted", message: prompt, state, turnId })
  yield* awaitSaved(thread, prompt)
}, Effect.scoped)
