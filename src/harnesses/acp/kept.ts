/** An ACP agent as the keeper knows it. */
import { Effect, Either, Schema } from "effect"
import { RpcFailed } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/record/session.ts"
import { Files, Processes } from "../../services/index.ts"
import type { KeptAgent } from "../shared/keeper/protocol.ts"
import { keptFolder } from "../shared/keeper/stored.ts"
import type { AcpAgent } from "./agent.ts"
import { subjectOf } from "./tool-calls.ts"
import { choice, markOf, PermissionRequest } from "./wire.ts"

const turning = Effect.promise(() => import("./turn.ts"))
const connecting = Effect.promise(() => import("./connection.ts"))

const isWaiting = Schema.is(Schema.Struct({ key: Schema.String, ...PermissionRequest.fields }))

/** Only the agent can say what it has saved, which it does by replaying it. So this costs a start of the agent. */
const savedAmong = (agent: AcpAgent, session: Session, ids: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const [{ connect }, sessionId] = [yield* connecting, session.agent.nativeId]
    if (sessionId === null) return []
    let told = ""
    const { greet, ask, place } = yield* connect(agent, session, yield* (yield* Processes).newId, {
      answer: () => Effect.succeed(""),
      hear: (heard) => {
        if (heard.kind === "update" && heard.update.sessionUpdate === "user_message_chunk")
          told += heard.update.content.text ?? ""
      }
    })
    yield* greet
    // An agent may refuse to load a conversation that has no prompt yet. The next turn reports any other cause.
    yield* Effect.catchTag(ask("session/load", { sessionId, ...place }, Schema.Unknown), "RpcFailed", (error) =>
      ids.includes(session.id) ? Effect.void : error
    )
    return ids.filter((id) => told.includes(markOf(id)))
  }).pipe(
    Effect.scoped,
    Effect.timeout("2 minutes"),
    Effect.mapError((cause) => new RpcFailed({ method: "to say what it has saved", detail: cause.message, cause }))
  )

export const keptAcp = (agent: AcpAgent): KeptAgent => ({
  id: agent.id,
  name: agent.name,
  begin: (session, keeper) => Effect.flatMap(turning, ({ begin }) => begin(agent, session, keeper)),
  conversation: {
    takesId: false,
    isSaved: (session) =>
      Effect.gen(function* () {
        const hasState = yield* (yield* Files).exists(`${yield* keptFolder({ agent, session })}/state`)
        return hasState && session.agent.nativeId !== null
      }),
    savedAmong: (session, ids) => savedAmong(agent, session, ids),
    understand: ({ agent: { nativeId } }, request) => {
      if (!isWaiting(request)) return null
      const { key, toolCall } = request
      return {
        ...{ key, threadId: nativeId ?? "", subject: subjectOf(toolCall), reason: null, cwd: null, mentions: [] },
        kind: toolCall.kind === "execute" ? "command" : toolCall.kind === "edit" ? "edit" : "permissions",
        terms: ["It stays in the sandbox."],
        replyTo: (decision) =>
          decision.allow && decision.answer !== null
            ? Either.left("This request takes no --answer")
            : Either.right({ allow: decision.allow, ...choice(request, decision.allow) })
      }
    },
    inTerminal: null
  }
})
