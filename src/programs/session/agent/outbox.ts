/** Sending a session's messages, with each step written to its outbox. The caller holds the session's ticket. */

import { Effect } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import type { Message } from "../../../domain/record/outbox.ts"
import { accepted, checked, intend, messageOf, queuedIn, withdraw } from "../../../domain/record/outbox.ts"
import { inTurn } from "../../../domain/record/pending-work.ts"
import type { Line } from "../../../services/index.ts"
import { Processes, SessionStore } from "../../../services/index.ts"
import { change } from "../../records/change.ts"

/** For a message that is already in the outbox. */
const sendOver = (line: Line, id: SessionId, message: Message) =>
  Effect.flatMap(line.send(message), ({ state, turnId }) => change(id, accepted(message, state, turnId)))

/** Sends a new message. It is taken out of the outbox again if the agent certainly never got it. */
export const sendMessage = (line: Line, id: SessionId, content: Omit<Message, "id">) =>
  Effect.gen(function* () {
    const message = { ...messageOf(yield* (yield* Processes).newId, content), ...(content.by && { by: content.by }) }
    yield* change(id, intend(message))
    return yield* Effect.tapError(sendOver(line, id, message), ({ _tag }) =>
      _tag === "DeliveryUnconfirmed" || _tag === "StoreFailed" ? Effect.void : change(id, withdraw(message.id))
    )
  })

/** Delivers what a dead turn was given but never saved, and says how many messages that was. */
export const redeliver = Effect.fn("redeliver")(function* (line: Line, id: SessionId) {
  const store = yield* SessionStore
  const session = yield* store.read(id)
  const found = session.agent.outbox.length === 0 || inTurn(session) ? null : yield* line.wasSaved(session)
  if (found === null) return 0
  const settled = yield* change(id, checked(found.checked, found.saved))
  const missing = settled.agent.outbox.length === 0 ? [] : queuedIn(settled, yield* store.timeline(id))
  for (const message of missing) yield* sendOver(line, id, message)
  return missing.length
})
