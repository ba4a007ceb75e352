import { Hash } from "effect"
import { limits } from "./limits.ts"
import { clip } from "./naming.ts"
import type { Session } from "./session.ts"

/** Something that a running turn needs a person to allow or answer. */
export interface AgentRequest {
  /** Unlike the server's own request ids, this is never used twice. */
  readonly key: string
  readonly kind: "command" | "edit" | "permissions" | "question" | "form"
  readonly threadId: string
  /** The exact command, change or question. */
  readonly subject: string
  readonly reason: string | null
  /** Where a command would run. */
  readonly cwd: string | null
  /** A hook words an edit or a tool call in its own way. Its words for this one would hold each of these. */
  readonly mentions: ReadonlyArray<string>
  /** Whatever else a yes would grant, or an answer needs, one a line. */
  readonly terms: ReadonlyArray<string>
}

export type Decision = { readonly allow: true; readonly answer: string | null } | { readonly allow: false }

type Approval = NonNullable<Session["approval"]>

const handle = (text: string) => (Hash.string(text) >>> 0).toString(16).padStart(8, "0")

/** What a user names a request by. A hook has no id from the agent, so this rests on when it was first recorded. */
export const approvalId = ({ at, subject }: Approval) => handle(`${subject}${at}`)

export const shortened = (text: string) => clip(text, limits.noteCharacters)

/** Whether the record's approval is this request. A hook reports only the command or the patch, and only the root's. */
export const isRecorded = ({ approval, nativeId, cwd }: Session, request: AgentRequest) => {
  if (approval === null) return false
  if (approval.requestId !== null) return approval.requestId === request.key
  if (request.threadId !== nativeId) return false
  if (request.mentions.length === 0) return approval.subject === shortened(request.subject)
  return request.mentions.every((text) =>
    approval.subject.includes(text.startsWith(`${cwd}/`) ? text.slice(cwd.length + 1) : text)
  )
}

export const requestId = (session: Session, request: AgentRequest) =>
  session.approval !== null && isRecorded(session, request) ? approvalId(session.approval) : handle(request.key)

/** The note for a request. One that a hook has recorded keeps the agent's own spelling of the command or patch. */
export const requestText = (session: Session, request: AgentRequest) => {
  const recorded = session.approval !== null && isRecorded(session, request) ? session.approval.subject : null
  const subject = recorded !== null && recorded.length < limits.noteCharacters ? recorded : request.subject
  return [
    `${request.kind === "question" || request.kind === "form" ? "Answer" : "Approval"} needed: ${subject}`,
    ...(request.reason ? [`Reason: ${request.reason}`] : []),
    ...(request.cwd !== null && request.cwd !== session.cwd ? [`In: ${request.cwd}`] : []),
    ...request.terms,
    ...(request.threadId === session.nativeId ? [] : ["Asked by a sub-agent."])
  ].join("\n")
}
