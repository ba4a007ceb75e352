/** Building a schema is slow and a command needs few of these, so the larger ones are functions, for `built`. */
import { Schema } from "effect"

const schemas = new Map<unknown, unknown>()

/** The schema that a function gives, which is built once. */
export const built = <S>(build: () => S) => {
  if (!schemas.has(build)) schemas.set(build, build())
  return schemas.get(build) as S
}

export const Text = Schema.String
export const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optional(Schema.NullOr(schema))
export const table = <A, I>(value: Schema.Schema<A, I>) => Schema.Record({ key: Text, value })
const page = <A, I>(item: Schema.Schema<A, I>) => Schema.Struct({ data: Schema.Array(item), nextCursor: maybe(Text) })
export const Ignored = Schema.Unknown

const Thread = Schema.Struct({
  id: Text,
  path: maybe(Text),
  preview: Text,
  agentRole: maybe(Text),
  source: maybe(Ignored),
  createdAt: Schema.Number,
  status: Schema.Struct({ type: Text, activeFlags: maybe(Schema.Array(Text)) })
})

const FileChanges = Schema.Array(
  Schema.Struct({ path: Text, kind: Schema.Struct({ type: Text, move_path: maybe(Text) }), diff: Text })
)
export type FileChanges = typeof FileChanges.Type

const item = <const Type extends string, Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({ type: Schema.Literal(type), id: Text, ...fields })

/** The kinds of `ThreadItem` that spex shows. Replies leave items undecoded, so that a new kind fails none of them. */
export const Item = () =>
  Schema.Union(
    item("userMessage", { content: Schema.Array(Schema.Struct({ type: Text, text: maybe(Text) })) }),
    item("hookPrompt", { fragments: Schema.Array(Schema.Struct({ text: Text })) }),
    item("agentMessage", {
      text: Text,
      delivery: maybe(Text),
      questions: maybe(Schema.Array(Schema.Struct({ title: maybe(Text), options: maybe(Schema.Array(Text)) })))
    }),
    item("plan", { text: Text }),
    item("commandExecution", {
      command: Text,
      status: Text,
      exitCode: maybe(Schema.Number),
      aggregatedOutput: maybe(Text),
      startedAtMs: maybe(Schema.Number)
    }),
    item("fileChange", { changes: FileChanges, status: Text }),
    item("mcpToolCall", {
      server: Text,
      tool: Text,
      status: Text,
      arguments: Ignored,
      error: maybe(Schema.Struct({ message: Text }))
    }),
    item("collabAgentToolCall", {
      tool: Text,
      status: Text,
      prompt: maybe(Text),
      receiverThreadIds: Schema.Array(Text)
    }),
    item("subAgentActivity", { kind: Text, agentThreadId: Text, agentPath: Text }),
    item("sleep", { durationMs: Schema.Number }),
    item("webSearch", { query: Text })
  )
export type Item = Schema.Schema.Type<ReturnType<typeof Item>>

/** Each method that spex calls, with only the fields that it reads from the reply. */
export const replies = {
  initialize: () => Schema.Struct({ userAgent: Text, codexHome: maybe(Text) }),
  getAuthStatus: () =>
    Schema.Struct({
      authMethod: maybe(Text),
      authToken: maybe(Text),
      requiresOpenaiAuth: maybe(Schema.Boolean)
    }),
  "account/login/start": () => Ignored,
  "config/read": () =>
    Schema.Struct({
      config: Schema.Struct({
        developer_instructions: maybe(Text),
        sandbox_mode: maybe(Text),
        approval_policy: Schema.optional(Schema.Unknown),
        sandbox_workspace_write: maybe(
          Schema.Struct({
            writable_roots: maybe(Schema.Array(Text)),
            network_access: maybe(Schema.Boolean)
          })
        ),
        default_permissions: maybe(Text),
        permissions: maybe(
          table(
            Schema.Struct({
              extends: maybe(Text),
              filesystem: maybe(table(Ignored)),
              network: maybe(Schema.Struct({ enabled: maybe(Schema.Boolean), domains: maybe(table(Text)) }))
            })
          )
        ),
        mcp_servers: maybe(
          table(
            Schema.Struct({
              command: maybe(Text),
              url: maybe(Text),
              args: maybe(Schema.Array(Text)),
              cwd: maybe(Text),
              http_headers_helper: maybe(Text),
              enabled: maybe(Schema.Boolean)
            })
          )
        ),
        notify: maybe(Schema.Array(Text)),
        shell_environment_policy: maybe(
          Schema.Struct({ exclude: maybe(Schema.Array(Text)), filters: maybe(table(Ignored)) })
        ),
        projects: maybe(table(Schema.Struct({ trust_level: maybe(Text) }))),
        hooks: maybe(Schema.Struct({ state: maybe(table(Ignored)) }))
      }),
      /** By a setting's dotted name, for each that some file sets. */
      origins: maybe(table(Schema.Struct({ name: Schema.Struct({ type: Text }) })))
    }),
  "config/batchWrite": () => Schema.Struct({ filePath: Text }),
  "experimentalFeature/list": () => page(Schema.Struct({ name: Text, enabled: Schema.Boolean })),
  "hooks/list": () =>
    Schema.Struct({
      data: Schema.Array(
        Schema.Struct({
          hooks: Schema.Array(
            Schema.Struct({
              key: Text,
              eventName: Text,
              command: maybe(Text),
              currentHash: Text,
              enabled: Schema.Boolean,
              trustStatus: Text,
              pluginId: maybe(Text)
            })
          ),
          warnings: Schema.Array(Text),
          errors: Schema.Array(Schema.Struct({ message: Text }))
        })
      )
    }),
  "skills/extraRoots/set": () => Ignored,
  "thread/start": () => Schema.Struct({ thread: Schema.Struct({ id: Text }) }),
  "thread/resume": () =>
    Schema.Struct({ initialTurnsPage: maybe(page(Schema.Struct({ items: Schema.Array(Ignored) }))) }),
  "thread/archive": () => Ignored,
  "thread/unarchive": () => Ignored,
  "thread/loaded/list": () => page(Text),
  "thread/read": () => Schema.Struct({ thread: Thread }),
  "thread/list": () => page(Thread),
  "thread/backgroundTerminals/list": () => page(Schema.Struct({ itemId: Text })),
  "thread/backgroundTerminals/clean": () => Ignored,
  "thread/turns/list": () =>
    page(
      Schema.Struct({
        id: Text,
        status: Schema.Literal("inProgress", "completed", "interrupted", "failed"),
        completedAt: maybe(Schema.Number),
        items: Schema.Array(Ignored),
        error: maybe(Schema.Struct({ message: Text, codexErrorInfo: maybe(Ignored) }))
      })
    ),
  "thread/items/list": () =>
    page(
      Schema.Struct({
        item: Schema.Struct({ clientId: maybe(Text) }, table(Ignored)),
        completedAtMs: maybe(Schema.Number)
      })
    ),
  "turn/start": () => Schema.Struct({ turn: Schema.Struct({ id: Text }) }),
  "turn/steer": () => Ignored,
  "turn/interrupt": () => Ignored
}

export type Method = keyof typeof replies
export type Reply<M extends Method> = Schema.Schema.Type<ReturnType<(typeof replies)[M]>>

/** Each notification that spex listens for. */
export const notifications = {
  "thread/closed": Schema.Struct({ threadId: Text }),
  "turn/completed": Schema.Struct({ threadId: Text }),
  "hook/completed": Schema.Struct({
    threadId: Text,
    run: Schema.Struct({ status: Text, entries: Schema.Array(Schema.Struct({ text: Text })) })
  })
}

/** Codex gives nearly every refusal the same code, so only its words tell them apart. */
export const refusals = {
  // A server that is killed just after it creates a thread's file leaves it empty.
  nothingSaved: /no rollout found|rollout at .* is empty|not materialized yet|is not supported yet|thread not loaded/,
  // Archiving moves a thread's file, and a read can look for it in between.
  moved: /thread-store internal error: .*No such file or directory|missing source rollout/,
  archived: /is archived/,
  closing: /is closing/,
  locked: /already has an active writer/,
  unloaded: /thread not found/,
  turnMovedOn: /no active turn|expected active turn|cannot steer|thread not found/
}
