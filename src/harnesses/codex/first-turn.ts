import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import { accepted, checked } from "../../domain/outbox.ts"
import { amend } from "../../domain/transition.ts"
import { AppServer, SessionStore, type Ticket } from "../../services/index.ts"
import { proveFence, withinDeadline } from "./fence.ts"
import { change } from "../../programs/helpers/record.ts"
import { requireChannel } from "../../programs/helpers/registry.ts"
import { awaitSaved, queuedMessages, transmit } from "../../programs/session/helpers/outbox.ts"

/** The one-shot launch process: starts the thread, sends the stored prompt once, and waits until Codex has saved it. */
export const firstTurn = Effect.fn("firstTurn")(function* (parent: Ticket) {
  const [store, server] = yield* Effect.all([SessionStore, AppServer])
  const { sessionId } = yield* store.joinTicket(parent)
  const session = yield* store.read(sessionId)
  const [prompt] = yield* queuedMessages(session)
  if (prompt === undefined || session.nativeId !== null)
    return yield* new BadUsage({ detail: "This session has begun" })

  const channel = yield* requireChannel(session)
  const generation = yield* server.prove
  const connection = yield* server.connect
  const threadId = yield* connection.startThread(yield* channel.settings(connection, session))
  // Hooks find the session by its thread, so the id is stored before the turn can fire any.
  yield* change(sessionId, amend({ nativeId: threadId }))
  yield* withinDeadline(sessionId)(
    proveFence(connection, { generation, threadId, owner: sessionId, recorded: threadId })
  )

  const line = { connection, channel, sessionId, threadId }
  yield* change(sessionId, accepted(prompt, "started", null))
  yield* Effect.tapErrorTag(transmit(line, prompt), "RpcFailed", () =>
    change(sessionId, checked([prompt.id], new Set()))
  )
  yield* awaitSaved(line, prompt)
}, Effect.scoped)
