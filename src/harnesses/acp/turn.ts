/** One turn of an ACP agent: its prompts, from the first message until the Stop gate lets it go. */
import { Effect, Either, Option, Queue, Schema } from "effect"
import { shortened } from "../../domain/approval.ts"
import { jsonDecoder } from "../../domain/decode.ts"
import { ThreadMissing } from "../../domain/errors/index.ts"
import type { Message } from "../../domain/record/outbox.ts"
import { firstPrompt } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import type { TurnOutcome } from "../../domain/turn-outcome.ts"
import { tellRecord } from "../../services/agent-reports.ts"
import { Images } from "../../services/index.ts"
import type { Keeper, KeptTurn } from "../shared/keeper/protocol.ts"
import type { AcpAgent } from "./agent.ts"
import { type Connection, connect, describeExit, failureText, type Heard } from "./connection.ts"
import { causeOf } from "./failure-cause.ts"
import { gatesOf } from "./gates.ts"
import { makeNotes } from "./notes.ts"
import { pathsOf } from "./tool-calls.ts"
import { choice, type Failure, type Id, markOf, Opened, type PermissionRequest, Stopped } from "./wire.ts"

const readPaths = jsonDecoder(Schema.Array(Schema.String))

/** Gives the conversation's id. One that never had its first prompt saved may not load, and then a new one begins. */
const openConversation = ({ ask, place }: Connection, session: Session, isSaved: boolean) => {
  const [{ id }, { nativeId }] = [session, session.agent]
  const fresh = Effect.flatMap(ask("session/new", place, Opened), ({ sessionId }) =>
    Effect.as(tellRecord(id, { kind: "runsAs", nativeId: sessionId }), sessionId)
  )
  if (!isSaved || nativeId === null) return fresh
  return ask("session/load", { sessionId: nativeId, ...place }, Schema.Unknown).pipe(
    Effect.as(nativeId),
    Effect.catchTag("RpcFailed", (cause) =>
      Effect.gen(function* () {
        if (firstPrompt(session) !== undefined) return yield* fresh
        if (!/invalid session|not found/i.test(cause.detail)) return yield* cause
        return yield* new ThreadMissing({ sessionId: id, threadId: nativeId, cause })
      })
    )
  )
}

export const begin = (agent: AcpAgent, session: Session, { run, isSaved, started, changed }: Keeper) =>
  Effect.gen(function* () {
    const [events, gates, { base64 }] = [
      yield* Queue.unbounded<Heard | { kind: "message" }>(),
      yield* gatesOf(session),
      yield* Images
    ]
    let isReplaying = true
    const connection = yield* connect(agent, session, run, {
      hear: (heard) => void ((!isReplaying || heard.kind === "exit") && events.unsafeOffer(heard)),
      answer: (request) =>
        Effect.map(gates.edit(Either.getOrElse(readPaths(request), () => [])), (denial) => denial ?? "")
    })
    yield* started(connection.pid)
    yield* connection.greet
    const sessionId = yield* openConversation(connection, session, isSaved)
    isReplaying = false
    const notes = makeNotes(agent, session, sessionId, run, gates)

    /** Messages that the agent has not been given, those that it has and has not read, and those that it may not have saved. */
    const [held, unread, unsure, finished] = [[], [], [], []] as [
      Array<Message>,
      Array<Message>,
      Array<string>,
      Array<string>
    ]
    const waiting = new Map<string, PermissionRequest & { readonly id: typeof Id.Type }>()
    let [prompts, unanswered, isOver, blockedBefore] = [0, 0, false, false]
    let [denial, failure] = [null, null] as [string | null, Failure | null]

    const prompt = (blocks: ReadonlyArray<object>) => {
      unanswered++
      return connection.write({ id: ++prompts, method: "session/prompt", params: { sessionId, prompt: blocks } })
    }

    const giveHeld = Effect.gen(function* () {
      const [messages, blocks] = [held.splice(0), [] as Array<object>]
      for (const { id, text, images = [] } of messages) {
        blocks.push({ type: "text", text: `${markOf(id)}\n${text}\n` })
        for (const image of images)
          blocks.push({ type: "image", mimeType: image.mediaType, data: yield* base64(image) })
      }
      unsure.push(...messages.map(({ id }) => id))
      unread.push(...messages)
      return blocks
    })

    /** A message cancels what was declared before the agent read it. */
    const markRead = Effect.suspend(() =>
      Effect.forEach(unread.splice(0), (message) => {
        blockedBefore = false
        return Effect.zipRight(gates.read(message.text), notes.told(message))
      })
    )

    const promptWithHeld = (first: ReadonlyArray<object> = []) =>
      Effect.flatMap(Effect.zipLeft(giveHeld, markRead), (blocks) => prompt([...first, ...blocks]))

    const respond = (id: typeof Id.Type, result: object) => connection.write({ id, result })
    const cancel = connection.write({ method: "session/cancel", params: { sessionId } })

    const decide = (id: typeof Id.Type, request: PermissionRequest) =>
      Effect.gen(function* () {
        const toolCall = yield* notes.asked(request.toolCall)
        const isRoutine = agent.routineRequests.includes(toolCall.kind ?? "")
        const reason =
          isRoutine && toolCall.kind === "edit" && denial === null ? yield* gates.edit(pathsOf(toolCall)) : null
        if (reason !== null || denial !== null) {
          // A rejection carries no reason, so the prompt is cancelled, and the next one gives it. The cancellation goes
          // first, or it could arrive during the next call of the model.
          denial ??= reason
          yield* notes.denied(toolCall.toolCallId)
          return yield* Effect.zipRight(cancel, respond(id, choice(request, false)))
        }
        if (isRoutine && session.launcher.settings.mode !== "manual") return yield* respond(id, choice(request, true))
        const { content: _, rawOutput: __, ...shown } = toolCall
        waiting.set(`${run}-${id}`, { ...request, id, toolCall: shown })
      })

    const failedWith = (detail: string, cause: TurnOutcome["cause"]): TurnOutcome => ({
      ...{ kind: "failed", ...(cause && { cause }) },
      detail: shortened([detail, connection.advise("") ?? []].flat().join("\n"))
    })

    /** The agent has stopped. Gives how the turn ends, or null if it has been prompted again. */
    const atStop = (stopReason: string) =>
      Effect.gen(function* () {
        const said = yield* notes.stopped
        waiting.clear()
        if (failure !== null) {
          const words = failureText(failure)
          return failedWith(words, causeOf(failure.code > 0 ? failure.code : notes.status(), words))
        }
        if (stopReason === "refusal") return failedWith(said ?? "The model refused.", { kind: "other", resetAt: null })
        yield* markRead
        const reason = denial ?? (held.length > 0 ? null : yield* gates.stop(said, blockedBefore))
        if (reason === null && held.length === 0)
          return { kind: "completed", detail: "The turn ended without passing the Stop gate." } as const
        blockedBefore ||= denial === null && reason !== null
        denial = null
        return yield* Effect.as(promptWithHeld(reason === null ? [] : [{ type: "text", text: `${reason}\n` }]), null)
      })

    const step = (event: Heard | { kind: "message" }) =>
      Effect.gen(function* () {
        if (event.kind === "exit")
          return failedWith(describeExit(agent, event.exit), { kind: "agentDied", resetAt: null })
        if (event.kind === "request") yield* decide(event.id, event.request)
        if (event.kind === "report") yield* notes.reported(event.report)
        if (event.kind === "update") yield* notes.updated(event.update)
        if (event.kind === "reply") {
          const stopped = Option.getOrNull(
            Option.flatMap(Either.getRight(event.reply), Schema.decodeUnknownOption(Stopped))
          )
          failure ??= Option.getOrNull(Either.getLeft(event.reply))
          if (stopped?.stopReason === "end_turn") finished.push(...unsure.splice(0))
          yield* notes.replied(stopped?.usage ?? null)
          if (--unanswered === 0) return yield* atStop(stopped?.stopReason ?? "")
        }
        if (!notes.isInTool()) yield* markRead
        else {
          // A tool call shows that the model has had the prompt, and the agent reads another as soon as the call ends.
          if (unread.length === 0) finished.push(...unsure.splice(0))
          if (agent.steers && held.length > 0) yield* Effect.flatMap(giveHeld, prompt)
        }
        return null
      })

    const converse = Effect.gen(function* () {
      // A message that is sent again comes just ahead of a new one, which this agent could otherwise not read until it stops.
      const isSentAgain =
        isSaved && session.agent.outbox.some(({ id, state }) => id === held[0]?.id && state === "queued")
      for (let seen = 0; isSentAgain && !agent.steers && seen < held.length; yield* Effect.sleep("1 second"))
        seen = held.length
      const blocks = yield* giveHeld
      // The keeper has recorded the first one.
      yield* Effect.forEach(unread.splice(0, 1), notes.told)
      yield* Effect.zipRight(markRead, prompt(blocks))
      while (true) {
        const outcome = yield* step(yield* events.take)
        isOver = outcome !== null
        changed()
        if (outcome !== null) return outcome
      }
    })

    return {
      send: (message) =>
        Effect.sync(() => !isOver && held.push(message) > 0 && events.unsafeOffer({ kind: "message" })),
      answer: (key, { allow, ...response }) =>
        Effect.gen(function* () {
          const request = waiting.get(key)
          if (!waiting.delete(key) || request === undefined) return
          if (!allow) yield* notes.denied(request.toolCall.toolCallId)
          yield* respond(request.id, response)
        }),
      // A cancellation during a call of the model can make the agent forget the prompt and all that it has done since.
      interrupt: connection.end,
      progress: () => ({
        requests: [...waiting].map(([key, { toolCall, options }]) => ({ key, toolCall, options })),
        ...{ retrying: notes.retrying(), finished, isOver }
      }),
      close: Effect.void,
      ended: Effect.ensuring(converse, notes.stopped)
    } satisfies KeptTurn
  })
