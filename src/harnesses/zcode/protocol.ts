/** The two questions that spex puts to z-code's app-server. */
import { Effect, Schema } from "effect"
import type { NativeId } from "../../domain/ids.ts"
import type { SubagentRow } from "../../domain/observation.ts"
import type { Ask } from "../../services/index.ts"

const Text = Schema.String
const Time = Schema.Number
const maybe = <A>(schema: Schema.Schema<A>) => Schema.optionalWith(schema, { exact: true, nullable: true })

const Item = Schema.Struct({
  childSessionId: Text,
  toolCallId: maybe(Text),
  subagentType: Text,
  title: Text,
  status: Schema.Literal("running", "waiting", "blocked", "success", "failed", "cancelled", "lost"),
  summary: maybe(Text),
  startedAt: maybe(Time),
  endedAt: maybe(Time)
})
export type Item = typeof Item.Type

const Items = Schema.Struct({
  running: Schema.Array(Item),
  ended: Schema.Struct({ items: Schema.Array(Item), nextCursor: maybe(Text) })
})

/** Reads z-code's store. It starts no runtime and fires no hook, so it is safe while the run lives. */
export const storedChildren = (ask: Ask, sessionId: NativeId) =>
  Effect.gen(function* () {
    const found = new Map<string, Item>()
    const cursors = new Set<string | undefined>([undefined])
    for (const endedCursor of cursors) {
      const { running, ended } = yield* ask("session/subagents", { sessionId, endedLimit: 100, endedCursor }, Items)
      for (const item of [...running, ...ended.items]) found.set(item.childSessionId, item)
      cursors.add(ended.nextCursor)
    }
    return [...found.values()]
  })

const Subagent = Schema.Struct({
  kind: Schema.Literal("subagent"),
  rowId: Schema.Number,
  subagentType: Text,
  status: Schema.Literal("running", "success", "failed", "cancelled"),
  summaryText: Text,
  childSessionId: maybe(Text),
  parentToolCallId: maybe(Text),
  backgrounded: maybe(Schema.Literal(true)),
  startedAt: maybe(Time),
  endedAt: maybe(Time)
})

/** A sub-agent's row that doesn't decode must fail the call, not pass for a row of another kind. */
const Other = Schema.Struct({ kind: Text.pipe(Schema.filter((kind) => kind !== "subagent")), rowId: Schema.Number })

const Rows = Schema.Struct({ rows: Schema.Array(Schema.Union(Subagent, Other)), hasMore: Schema.Boolean })

/** V4's own rows, oldest first. Asking resumes the session inside the server, so it is only for a run that has ended. */
export const replayedChildren = (ask: Ask, sessionId: NativeId) =>
  Effect.gen(function* () {
    const found: Array<SubagentRow> = []
    const cursors = new Set<number | undefined>([undefined])
    for (const beforeRowId of cursors) {
      const { rows, hasMore } = yield* ask("v4/conversation/rowsRange", { sessionId, limit: 200, beforeRowId }, Rows)
      found.unshift(...rows.filter((row) => "subagentType" in row).map(({ rowId: _, ...row }) => row))
      if (hasMore) cursors.add(rows[0]?.rowId)
    }
    return found
  })
