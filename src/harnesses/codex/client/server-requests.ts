import { Schema } from "effect"
import { Ignored, maybe, Text, table } from "./protocol.ts"

const ofItem = { threadId: Text, turnId: Text, itemId: Text, reason: maybe(Text), startedAtMs: maybe(Schema.Number) }
const ofCall = { conversationId: Text, callId: Text, reason: maybe(Text) }

/** Each request from the server that a person can answer, with the parameters that spex reads. */
export const serverRequests = {
  "item/commandExecution/requestApproval": () =>
    Schema.Struct({
      ...ofItem,
      kind: maybe(Text),
      approvalId: maybe(Text),
      command: maybe(Text),
      cwd: maybe(Text),
      networkApprovalContext: maybe(Schema.Struct({ host: Text })),
      additionalPermissions: maybe(Ignored)
    }),
  "item/fileChange/requestApproval": () => Schema.Struct({ ...ofItem, grantRoot: maybe(Text) }),
  "item/permissions/requestApproval": () => Schema.Struct({ ...ofItem, permissions: table(Ignored) }),
  "item/tool/requestUserInput": () =>
    Schema.Struct({
      threadId: Text,
      turnId: Text,
      itemId: Text,
      questions: Schema.Array(
        Schema.Struct({
          id: Text,
          question: Text,
          isSecret: maybe(Schema.Boolean),
          options: maybe(Schema.Array(Schema.Struct({ label: Text, description: Text })))
        })
      )
    }),
  "mcpServer/elicitation/request": () =>
    Schema.Struct({
      threadId: Text,
      turnId: maybe(Text),
      serverName: Text,
      message: maybe(Text),
      description: maybe(Text),
      url: maybe(Text),
      requestedSchema: maybe(Schema.Struct({ properties: maybe(table(Ignored)), required: maybe(Schema.Array(Text)) })),
      _meta: maybe(table(Ignored))
    }),
  execCommandApproval: () =>
    Schema.Struct({ ...ofCall, approvalId: maybe(Text), command: Schema.Array(Text), cwd: Text }),
  applyPatchApproval: () =>
    Schema.Struct({
      ...ofCall,
      grantRoot: maybe(Text),
      fileChanges: table(
        Schema.Struct({ type: Text, content: maybe(Text), unified_diff: maybe(Text), move_path: maybe(Text) })
      )
    })
}

export type RequestMethod = keyof typeof serverRequests
export type RequestParams<M extends RequestMethod> = Schema.Schema.Type<ReturnType<(typeof serverRequests)[M]>>
