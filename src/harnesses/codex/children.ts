import { Effect } from "effect"
import type { NativeId } from "../../domain/ids.ts"
import type { Children, SubagentRow } from "../../domain/observation.ts"
import type { Session } from "../../domain/record/session.ts"
import { processLiveness } from "../../services/index.ts"
import type { ActivityPage, ThreadReader, ThreadSummary } from "./client/contract.ts"
import { openReader, pageSize } from "./reader.ts"

/** The call that started each of a thread's sub-agents. */
const spawnsOf = (reader: ThreadReader, threadId: NativeId) =>
  Effect.gen(function* () {
    const calls = new Map<string, string>()
    let cursor: string | null = null
    do {
      const page: ActivityPage = yield* reader.activities(threadId, { newestFirst: false, cursor, limit: pageSize })
      for (const { activity, spawned } of page.entries) for (const child of spawned) calls.set(child, activity.id)
      cursor = page.next
    } while (cursor !== null)
    return calls
  })

const endings = { completed: "success", failed: "failed", interrupted: "cancelled" } as const

/** A turn with no recorded end is running only if something can be running it. */
const statusOf = ({ state, turn }: ThreadSummary, runsElsewhere: boolean): SubagentRow["status"] => {
  if (turn !== null && turn.status !== "open") return endings[turn.status]
  return state !== "notLoaded" || runsElsewhere ? "running" : "cancelled"
}

const rowOf = (id: string, child: ThreadSummary, call: string | undefined, runsElsewhere: boolean): SubagentRow => {
  const status = statusOf(child, runsElsewhere)
  return {
    kind: "subagent",
    subagentType: child.role ?? "default",
    status,
    summaryText: (status === "success" ? child.lastMessage : child.turn?.error) ?? child.task,
    childSessionId: id,
    ...(call !== undefined && { parentToolCallId: call }),
    // Codex's call returns as soon as the sub-agent has started.
    backgrounded: true,
    startedAt: child.startedAt,
    ...(child.endedAt !== null && { endedAt: child.endedAt })
  }
}

const floor = (reason: string): Children => ({ tier: "floor", reason, rows: null })

/** Sub-agents at every depth. They are saved threads, so a late observer sees them all. */
export const children = (session: Session) =>
  Effect.gen(function* () {
    const threadId = session.agent.nativeId
    if (threadId === null) return floor("The session has no Codex thread yet.")
    const { reader } = yield* openReader
    // A thread that Codex doesn't know would otherwise read as one with no sub-agents.
    yield* reader.summary(threadId)
    const calls = yield* spawnsOf(reader, threadId)
    const listed = [...(yield* reader.subagents(threadId, true)), ...(yield* reader.subagents(threadId))]
    const ids = new Set([...calls.keys(), ...listed.map(({ id }) => id)])
    const runsElsewhere = session.origin === "self-started" && (yield* processLiveness(session)) !== "offline"
    const rows = yield* Effect.forEach(
      ids,
      (id) => Effect.map(reader.summary(id), (child) => rowOf(id, child, calls.get(id), runsElsewhere)),
      { concurrency: 8 }
    )
    return { tier: "rich", reason: null, rows } satisfies Children
  }).pipe(
    Effect.scoped,
    Effect.catchAll(({ summary }) => Effect.succeed(floor(summary)))
  )
