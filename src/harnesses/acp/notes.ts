/** Turns the agent's stream of updates into the entries of its activity, and tells the gates how its tools fare. */
import { Effect } from "effect"
import type { Usage } from "../../domain/observation.ts"
import type { Message } from "../../domain/record/outbox.ts"
import type { Session } from "../../domain/record/session.ts"
import { type Entry, note } from "./activity.ts"
import type { AcpAgent } from "./agent.ts"
import type { gatesOf } from "./gates.ts"
import { activityOf, hasEnded, updated } from "./tool-calls.ts"
import type { Report, ToolCall, Update } from "./wire.ts"

type Gates = Effect.Effect.Success<ReturnType<typeof gatesOf>>

export const makeNotes = (agent: AcpAgent, session: Session, conversation: string, run: string, gates: Gates) => {
  const write = (entry: Entry) => note({ agent, session }, conversation, entry)
  /** The calls that have not ended, each with what was last written of it. */
  const calls = new Map<string, { readonly call: ToolCall; readonly noted: string }>()
  const ended = new Set<string>()
  let [words, messages, prompts, tokens, hasFailures] = ["", 0, 0, 0, false]
  let [lastWords, retrying, status] = [null, null, null] as [string | null, string | null, number | null]

  /** The agent's words come in pieces, and are one entry once something else follows. */
  const endMessage = Effect.suspend(() => {
    const text = words.trim()
    words = ""
    if (text === "") return Effect.void
    lastWords = text
    return write({ id: `${run}-said-${++messages}`, kind: "message", text, detail: null })
  })

  const follow = (report: ToolCall, isDenied = false) =>
    Effect.gen(function* () {
      const [id, before] = [report.toolCallId, calls.get(report.toolCallId)]
      const call = updated(before?.call, report)
      if (ended.has(id)) return call
      yield* endMessage
      // An agent may number its calls afresh in each process.
      const entry = { ...activityOf(call, session.cwd, isDenied), id: `${run}-${id}` }
      calls.set(id, { call, noted: JSON.stringify(entry) })
      if (before?.noted !== JSON.stringify(entry) && (call.status !== "pending" || isDenied)) yield* write(entry)
      if (!hasEnded(call) && !isDenied) return call
      ended.add(id)
      calls.delete(id)
      if (entry.state === "failed") yield* gates.failed(id, entry.detail)
      else if (hasFailures) yield* gates.succeeded
      hasFailures = entry.state === "failed"
      return call
    })

  const used = (usage: Usage) => (agent.countsTokens ? write({ id: `${run}-tokens-${prompts}`, usage }) : Effect.void)

  return {
    told: ({ id, text }: Message) => Effect.zipRight(endMessage, write({ id, kind: "prompt", text, detail: null })),
    /** Gives all that is known of the call. */
    asked: (call: ToolCall) => follow({ ...call, status: "in_progress" }),
    denied: (toolCallId: string) => follow({ toolCallId }, true),
    updated: (update: Update) => {
      retrying = null
      if ("toolCallId" in update) return Effect.asVoid(follow(update))
      if ("used" in update) {
        // A reply has the exact figures, but a cancelled prompt has none.
        tokens += update.used
        return used({ inputTokens: tokens, outputTokens: 0, totalTokens: tokens })
      }
      if (update.sessionUpdate === "agent_message_chunk") words += update.content.text ?? ""
      return Effect.void
    },
    reported: (report: Report) => {
      status = report.status ?? status
      retrying = report.retrying
        ? `${agent.name} can't reach its model (${report.retrying}), and is trying again.`
        : null
      return report.id && report.usage ? write({ id: report.id, usage: report.usage }) : Effect.void
    },
    replied: (usage: Usage | null) =>
      Effect.map(usage === null ? Effect.void : used(usage), () => {
        ;[prompts, tokens] = [prompts + 1, 0]
      }),
    /** Gives the agent's last words. */
    stopped: Effect.gen(function* () {
      yield* endMessage
      for (const [id, { call }] of calls)
        yield* write({
          ...activityOf(call, session.cwd, false),
          id: `${run}-${id}`,
          detail: null,
          state: "interrupted"
        })
      calls.clear()
      return lastWords
    }),
    isInTool: () => calls.size > 0,
    retrying: () => retrying,
    /** The HTTP status of the model's last failure. */
    status: () => status
  }
}
