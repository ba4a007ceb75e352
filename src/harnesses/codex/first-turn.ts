import { Effect } from "effect"
import { withinDeadline } from "../../domain/fence-deadline.ts"
import { accepted, checked, queuedIn } from "../../domain/outbox.ts"
import { amend } from "../../domain/transition.ts"
import type { Ticket } from "../../services/index.ts"
import { AppServer, Processes, SessionStore } from "../../services/index.ts"
import { awaitSaved, steerOrStartTurn } from "./delivery.ts"
import { proveFence } from "./fence.ts"
import { requireProxy, threadSettings } from "./thread-settings.ts"

/** The one-shot launch process: starts the thread, sends the stored prompt once, and waits until Codex has saved it. */
export const firstTurn = Effect.fn("firstTurn")(function* (parent: Ticket) {
  const [store, server] = yield* Effect.all([SessionStore, AppServer])
  // The wait is used to load what a connection needs. That connection is not kept, as `setup` may take minutes.
  const warmUp = Effect.zipRight(Effect.exit(Effect.scoped(server.connect)), Effect.never)
  if (!(yield* Effect.raceFirst((yield* Processes).cue, warmUp))) return
  const { sessionId } = yield* store.joinTicket(parent)
  const session = yield* store.read(sessionId)
  const [prompt] = queuedIn(session, yield* store.timeline(sessionId))
  if (prompt === undefined || session.nativeId !== null) return

  const generation = yield* server.prove
  const connection = yield* server.connect
  const settings = yield* threadSettings(connection, session)
  const threadId = yield* connection.startThread(settings)
  yield* requireProxy(connection, threadId, settings)
  // Hooks find the session by its thread, so the id is stored before the turn can fire any.
  yield* store.update(sessionId, amend({ nativeId: threadId }))
  yield* withinDeadline(sessionId)(
    proveFence(connection, { generation, threadId, owner: sessionId, recorded: threadId })
  )

  const thread = { connection, sessionId, threadId }
  yield* store.update(sessionId, accepted(prompt, "started", null))
  const { state, turnId } = yield* Effect.tapErrorTag(steerOrStartTurn(thread, prompt), "RpcFailed", () =>
    store.update(sessionId, checked([prompt.id], new Set()))
  )
  yield* store.update(sessionId, accepted(prompt, state, turnId))
  yield* awaitSaved(thread, prompt)
}, Effect.scoped)
