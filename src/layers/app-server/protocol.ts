import { Schema } from "effect"

const Text = Schema.String
const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optional(Schema.NullOr(schema))
const table = <A, I>(value: Schema.Schema<A, I>) => Schema.Record({ key: Text, value })
const page = <A, I>(item: Schema.Schema<A, I>) => Schema.Struct({ data: Schema.Array(item), nextCursor: maybe(Text) })
const Ignored = Schema.Unknown

const Hook = Schema.Struct({
  key: Text,
  command: maybe(Text),
  currentHash: Text,
  enabled: Schema.Boolean,
  trustStatus: Text
})

/** Each method that spex calls, with only the fields that it reads from the reply. */
export const replies = {
  initialize: Ignored,
  "account/read": Schema.Struct({ account: maybe(Ignored), requiresOpenaiAuth: Schema.Boolean }),
  "config/read": Schema.Struct({
    config: Schema.Struct({
      developer_instructions: maybe(Text),
      sandbox_workspace_write: maybe(Schema.Struct({ writable_roots: maybe(Schema.Array(Text)) })),
      projects: maybe(table(Schema.Struct({ trust_level: maybe(Text) }))),
      hooks: maybe(Schema.Struct({ state: maybe(table(Ignored)) }))
    })
  }),
  "config/batchWrite": Schema.Struct({ filePath: Text }),
  "hooks/list": Schema.Struct({
    data: Schema.Array(
      Schema.Struct({
        hooks: Schema.Array(Hook),
        warnings: Schema.Array(Text),
        errors: Schema.Array(Schema.Struct({ message: Text }))
      })
    )
  }),
  "thread/start": Schema.Struct({ thread: Schema.Struct({ id: Text }) }),
  "thread/resume": Ignored,
  "thread/archive": Ignored,
  "thread/unarchive": Ignored,
  "thread/loaded/list": page(Text),
  "thread/read": Schema.Struct({
    thread: Schema.Struct({
      path: maybe(Text),
      status: Schema.Struct({ type: Text, activeFlags: maybe(Schema.Array(Text)) })
    })
  }),
  "thread/turns/list": page(
    Schema.Struct({
      id: Text,
      status: Schema.Literal("inProgress", "completed", "interrupted", "failed"),
      completedAt: maybe(Schema.Number),
      error: maybe(Schema.Struct({ message: Text }))
    })
  ),
  "thread/items/list": page(
    Schema.Struct({ item: Schema.Struct({ clientId: maybe(Text) }), completedAtMs: maybe(Schema.Number) })
  ),
  "turn/start": Schema.Struct({ turn: Schema.Struct({ id: Text }) }),
  "turn/steer": Ignored,
  "turn/interrupt": Ignored
}

export type Method = keyof typeof replies
export type Reply<M extends Method> = Schema.Schema.Type<(typeof replies)[M]>

/** Codex gives nearly every refusal the same code, so only its words tell them apart. */
export const refusals = {
  nothingSaved: /no rollout found|not materialized yet|is not supported yet|thread not loaded/,
  archived: /is archived/,
  locked: /already has an active writer/,
  unloaded: /thread not found/,
  turnMovedOn: /no active turn|expected active turn|cannot steer|thread not found/
}
