/** Each kind of request that Codex sends: how it reads to a person, and the reply that their decision makes. */

import { Either, type Schema } from "effect"
import type { AgentRequest, Decision } from "../../../domain/approval.ts"
import { answerFields } from "../../../domain/approval.ts"
import { decoder } from "../../../domain/decode.ts"
import { fieldText, question } from "../../../domain/form.ts"
import type { NativeId } from "../../../domain/ids.ts"
import { shellWord } from "../../../domain/naming.ts"
import { formFields } from "../../../formats/elicitation.ts"
import { changesText, scriptOf } from "./items.ts"
import { built, type FileChanges } from "./protocol.ts"
import { type RequestMethod, type RequestParams, serverRequests } from "./server-requests.ts"

export interface Understood {
  readonly request: AgentRequest
  /** The id of the item that holds an edit's change, which the request itself lacks. */
  readonly changesIn?: string
  /** Left says what is wrong with the answer. */
  readonly reply: (decision: Decision) => Either.Either<object, string>
}

type Facts = Pick<AgentRequest, "kind" | "subject"> & Partial<AgentRequest>

const request = (threadId: NativeId, key: ReadonlyArray<unknown>, facts: Facts): AgentRequest => ({
  key: [threadId, ...key].join(":"),
  threadId,
  reason: null,
  cwd: null,
  mentions: [],
  terms: [],
  ...facts
})

const yesOrNo =
  (yes: object, no: object): Understood["reply"] =>
  (decision) =>
    decision.allow && decision.answer !== null
      ? Either.left("This request takes only a yes or a no, so leave out --answer")
      : Either.right(decision.allow ? yes : no)

// "decline" lets the turn go on without the action, where "cancel" would end the turn.
const acceptOrDecline = yesOrNo({ decision: "accept" }, { decision: "decline" })
const approvedOrDenied = yesOrNo(
  { decision: "approved" },
  { decision: { denied: { rejection: "Denied by the user." } } }
)

const withoutNulls = (value: unknown) => JSON.stringify(value, (_, one: unknown) => one ?? undefined)
/** What is asked for, in words. A part that spex doesn't know stays as JSON, so that nothing is granted unseen. */
const permissionsText = (permissions: unknown) => {
  const {
    network,
    fileSystem: { read, write, entries, ...otherFiles } = {},
    ...rest
  } = JSON.parse(withoutNulls(permissions))
  const isWhole = withoutNulls(network) === '{"enabled":true}'
  // Codex gives each plain path twice: in `read` or `write`, and among the entries.
  const further = [entries ?? []]
    .flat()
    .filter(
      (one) =>
        ![read, write].flat().includes(one?.path?.path) ||
        (one.access === "write") !== [write].flat().includes(one.path.path)
    )
  const unknown = {
    ...rest,
    ...otherFiles,
    ...(!isWhole && { network }),
    ...(further.length > 0 && { entries: further })
  }
  return [
    isWhole && "use of the network",
    read?.length > 0 && `reading ${read.join(", ")}`,
    write?.length > 0 && `writing ${write.join(", ")}`,
    withoutNulls(unknown) !== "{}" && withoutNulls(unknown)
  ]
    .filter(Boolean)
    .join("; ")
}

const term = (label: string, value: string | null | undefined) => (value ? [`${label}: ${value}`] : [])

/** Fills in an edit's request with the changes that it would make. */
export const withChanges = (edit: AgentRequest, changes: FileChanges): AgentRequest => ({
  ...edit,
  subject: changesText(changes),
  mentions: changes.flatMap(({ path, kind, diff }) => [
    path,
    ...(kind.move_path ? [kind.move_path] : []),
    ...(kind.type === "add" ? diff.split("\n") : kind.type === "update" ? (diff.match(/^[+-].*/gm) ?? []) : [])
  ])
})

const kinds: { readonly [M in RequestMethod]: (params: RequestParams<M>, id: string | number) => Understood } = {
  "item/commandExecution/requestApproval": (p) => ({
    request: request(p.threadId, [p.turnId, p.itemId, p.approvalId, p.startedAtMs], {
      kind: "command",
      subject: p.command ? scriptOf(p.command) : "network access for a running command",
      reason: p.reason ?? null,
      cwd: p.cwd ?? null,
      terms: [
        ...(p.kind === "writeStdin" ? ["This is input for a command that is already running."] : []),
        ...term("Host", p.networkApprovalContext?.host),
        ...term("Also grants", p.additionalPermissions ? permissionsText(p.additionalPermissions) : null)
      ]
    }),
    reply: acceptOrDecline
  }),
  "item/fileChange/requestApproval": (p) => ({
    request: request(p.threadId, [p.turnId, p.itemId, p.startedAtMs], {
      kind: "edit",
      subject: "a change to files that Codex would not show",
      reason: p.reason ?? null,
      terms: term("Also allows writing under", p.grantRoot)
    }),
    changesIn: p.itemId,
    reply: acceptOrDecline
  }),
  "item/permissions/requestApproval": (p) => ({
    request: request(p.threadId, [p.turnId, p.itemId], {
      kind: "permissions",
      subject: `these permissions for the rest of the turn: ${permissionsText(p.permissions)}`,
      reason: p.reason ?? null
    }),
    reply: yesOrNo(
      { permissions: JSON.parse(withoutNulls(p.permissions)), scope: "turn" },
      { permissions: {}, scope: "turn" }
    )
  }),
  "item/tool/requestUserInput": ({ threadId, turnId, itemId, questions }) => {
    const ids = questions.map(({ id }) => id)
    const only = ids.length === 1 ? ids[0] : undefined
    const asked = questions.flatMap(({ id, question, options }) => [
      only === undefined ? `${id}: ${question}` : question,
      ...(options ?? []).map(({ label, description }) => `- ${label}: ${description}`)
    ])
    const answers = (given: Readonly<Record<string, unknown>>) => ({
      answers: Object.fromEntries(ids.map((id) => [id, { answers: [given[id]].flat().map(String) }]))
    })
    return {
      request: request(threadId, [turnId, itemId], {
        kind: "question",
        subject: asked.join("\n"),
        form: {
          heading: null,
          fields: questions.map((one) =>
            question(one.id, one.question, one.options ?? [], one.isSecret ? "secret" : "text")
          ),
          answer: only === undefined ? "json" : "text"
        },
        secret: questions.some(({ isSecret }) => isSecret)
      }),
      reply: (decision) => {
        if (!decision.allow) return Either.right({ answers: {} })
        if (only === undefined) return Either.map(answerFields(decision.answer, ids), answers)
        return decision.answer
          ? Either.right(answers({ [only]: decision.answer }))
          : Either.left("Give --answer your answer")
      }
    }
  },
  // This kind of request has no id of its own. The server's number will do, as a turn doesn't outlive the server's run.
  "mcpServer/elicitation/request": (p, id) => {
    const { properties, required } = p.requestedSchema ?? {}
    const asked = formFields(properties ?? {}, required ?? [])
    const hasFields = asked.length > 0
    const subject = `${p.serverName}: ${p.message ?? p.description ?? ""}`
    const call = p._meta?.tool_params === undefined ? null : JSON.stringify(p._meta.tool_params)
    return {
      request: request(p.threadId, [p.turnId, p.serverName, id], {
        kind: hasFields ? "form" : "permissions",
        subject,
        form: hasFields ? { heading: subject, fields: asked, answer: "json" } : undefined,
        mentions: call === null ? [] : [p.serverName, call],
        terms: [...term("Arguments", call), ...term("Open", p.url), ...asked.map(fieldText)]
      }),
      reply: (decision) => {
        const no = { action: "decline", content: null, _meta: null }
        const yes = (content: object | null) => ({ action: "accept", content, _meta: null })
        if (decision.allow && hasFields) return Either.map(answerFields(decision.answer, required ?? []), yes)
        return yesOrNo(yes(p.url ? null : {}), no)(decision)
      }
    }
  },
  execCommandApproval: (p) => ({
    request: request(p.conversationId, [p.callId, p.approvalId], {
      kind: "command",
      subject: scriptOf(p.command.map(shellWord).join(" ")),
      reason: p.reason ?? null,
      cwd: p.cwd
    }),
    reply: approvedOrDenied
  }),
  applyPatchApproval: (p) => ({
    request: withChanges(
      request(p.conversationId, [p.callId], {
        kind: "edit",
        subject: "",
        reason: p.reason ?? null,
        terms: term("Also allows writing under", p.grantRoot)
      }),
      Object.entries(p.fileChanges).map(([path, kind]) => ({
        path,
        kind,
        diff: kind.unified_diff ?? kind.content ?? ""
      }))
    ),
    reply: approvedOrDenied
  })
}

const isKnown = (method: string): method is RequestMethod => Object.hasOwn(serverRequests, method)

const read = <M extends RequestMethod>(method: M, params: unknown, id: string | number) =>
  Either.map(decoder(built(serverRequests[method] as () => Schema.Schema.AnyNoContext))(params), (known) =>
    kinds[method](known, id)
  )

/** Left says why no person could answer it. */
export const understand = (method: string, params: unknown, id: string | number): Either.Either<Understood, string> =>
  isKnown(method) ? read(method, params, id) : Either.left("it is not a request that spex knows")
