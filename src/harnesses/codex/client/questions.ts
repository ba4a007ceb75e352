import { Effect } from "effect"
import { type AgentRequest, questionKey } from "../../../domain/approval.ts"
import { question } from "../../../domain/form.ts"
import type { NativeId, TurnId } from "../../../domain/ids.ts"
import { type Call, on } from "./call.ts"
import type { Connection } from "./contract.ts"
import { knownItems } from "./items.ts"
import type { Item } from "./protocol.ts"

/** The questions since the turn's last user message, which answers whatever was asked before it. Oldest first. */
const unanswered = (call: Call, threadId: NativeId, turnId: TurnId) =>
  Effect.gen(function* () {
    const found: Array<Extract<Item, { readonly type: "agentMessage" }>> = []
    let cursor: string | null | undefined
    do {
      const page = yield* call("thread/items/list", { threadId, turnId, cursor, limit: 25, sortDirection: "desc" })
      for (const item of knownItems(page.data.map((entry) => entry.item))) {
        if (item.type === "userMessage") return found
        if (item.type === "agentMessage" && item.questions?.length) found.unshift(item)
      }
      cursor = page.nextCursor
    } while (cursor)
    return found
  })

/** Real models ask without sending a request: they save the question as a message, and then work on or sleep. */
export const openQuestion =
  (call: Call): Connection["openQuestion"] =>
  (threadId) =>
    Effect.gen(function* () {
      const [turn] = (yield* call("thread/turns/list", { threadId, limit: 1, itemsView: "summary" })).data
      // The summary holds the last message that was meant for the user, so most turns need no paging.
      const spoke = knownItems(turn?.items).some((item) => item.type === "agentMessage" && item.delivery === "async")
      const asked = turn?.status === "inProgress" && spoke ? yield* unanswered(call, threadId, turn.id) : []
      if (asked.length === 0) return null
      return {
        key: questionKey(`${threadId}:${turn?.id}:${asked.at(-1)?.id}`),
        kind: "question",
        threadId,
        subject: asked.map(({ text }) => text).join("\n\n"),
        reason: null,
        cwd: null,
        mentions: [],
        terms: ["Any message answers it."],
        form: {
          heading: null,
          fields: asked
            .flatMap(({ questions, text }) =>
              (questions ?? []).map(({ title, options }) => ({ title: title ?? text, options }))
            )
            .map(({ title, options }, index) =>
              question(
                `${index}`,
                title,
                (options ?? []).map((label) => ({ label }))
              )
            ),
          answer: "text"
        }
      } satisfies AgentRequest
    }).pipe(on("nothingSaved", () => Effect.succeed(null)))
