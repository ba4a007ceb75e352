import { Either, Hash, Schema } from "effect"
import { jsonDecoder } from "./decode.ts"
import type { Form } from "./form.ts"
import type { NativeId } from "./ids.ts"
import { limits } from "./limits.ts"
import { clip } from "./naming.ts"
import type { Session } from "./record/session.ts"

/** Something that a running turn needs a person to allow or answer. */
export interface AgentRequest {
  /** Names the request. Unlike the server's own request ids, a key is never used twice. */
  readonly key: string
  readonly kind: "command" | "edit" | "permissions" | "question" | "form"
  readonly threadId: NativeId
  /** The exact command, change or question. */
  readonly subject: string
  readonly reason: string | null
  /** Where a command would run. */
  readonly cwd: string | null
  /** Paths, lines or arguments that a hook's report of this request must contain. A hook spells an edit differently. */
  readonly mentions: ReadonlyArray<string>
  /** Whatever else a yes would grant, or an answer needs, one a line. */
  readonly terms: ReadonlyArray<string>
  /** The answer is a password or the like, and must not be stored. */
  readonly secret?: boolean
  /** For a question or a form, what there is to fill in. */
  readonly form?: Form | undefined
}

/** With `forSession`, the same request is allowed for the rest of the session. */
export type Decision =
  { readonly allow: true; readonly answer: string | null; readonly forSession?: boolean } | { readonly allow: false }

type Approval = NonNullable<Session["state"]["approval"]>

const handle = (text: string) => (Hash.string(text) >>> 0).toString(16).padStart(8, "0")

/**
 * The id that a user names a request by. A hook has no id from the agent, so this one depends on when the request was
 * first recorded.
 */
export const approvalId = ({ at, subject }: Approval) => handle(`${subject}${at}`)

export const shortened = (text: string) => clip(text, limits.noteCharacters)

/*
 * A record's `approval.requestId` takes one of these forms:
 *
 *   null              a hook announced the agent's request, and no reader has matched it to the server's yet
 *   subagent:hook:ID  the same for the sub-agent whose thread is ID
 *   subagent:KEY      a sub-agent's request, which can outlast its parent's turn
 *   question:KEY      a question that doesn't pause the turn, and that any message answers
 *   KEY               any other request
 */
const [subagent, subagentHook, question] = ["subagent:", "subagent:hook:", "question:"]

export const askedBySubagent = "Asked by a sub-agent."

export const announcedBySubagent = (threadId: NativeId) => `${subagentHook}${threadId}`
export const questionKey = (key: string) => `${question}${key}`

export const storedKey = ({ agent: { nativeId } }: Session, { key, threadId }: AgentRequest) =>
  threadId === nativeId ? key : `${subagent}${key}`

export const isSubagentKey = (requestId: string | null | undefined) => requestId?.startsWith(subagent) === true
export const awaitsSubagent = ({ state: { approval } }: Session) => isSubagentKey(approval?.requestId)
export const awaitsMessage = ({ state: { approval } }: Session) => approval?.requestId?.startsWith(question) === true

/** The thread whose request a hook has announced, until a reader matches that to the server's. */
export const announcingThread = ({ state: { approval }, agent: { nativeId } }: Session) => {
  if (approval === null) return null
  if (approval.requestId === null) return nativeId
  return approval.requestId.startsWith(subagentHook) ? approval.requestId.slice(subagentHook.length) : null
}

/** Whether the record's approval is this request. A hook reports only the command or the patch. */
export const isRecorded = (session: Session, request: AgentRequest) => {
  const { cwd } = session
  const { approval } = session.state
  if (approval === null) return false
  if (announcingThread(session) !== request.threadId) return approval.requestId === storedKey(session, request)
  if (request.mentions.length === 0) return approval.subject === shortened(request.subject)
  return request.mentions.every((text) =>
    approval.subject.includes(text.startsWith(`${cwd}/`) ? text.slice(cwd.length + 1) : text)
  )
}

export const requestId = (session: Session, request: AgentRequest) =>
  session.state.approval !== null && isRecorded(session, request)
    ? approvalId(session.state.approval)
    : handle(request.key)

/** A request's id changes when the record takes it up. This one never does, and names it just as well. */
export const lastingId = ({ key }: AgentRequest) => handle(key)

export const isNamedBy = (id: string | null, session: Session, request: AgentRequest) =>
  id === requestId(session, request) || id === lastingId(request)

export const needsAnswer = ({ kind }: Pick<AgentRequest, "kind">) => kind === "question" || kind === "form"

/** The note for a request. One that a hook has recorded keeps the agent's own spelling of the command or patch. */
export const requestText = (session: Session, request: AgentRequest) => {
  const recorded =
    session.state.approval !== null && isRecorded(session, request) ? session.state.approval.subject : null
  const subject = recorded !== null && recorded.length < limits.noteCharacters ? recorded : request.subject
  return [
    `${needsAnswer(request) ? "Answer" : "Approval"} needed: ${subject}`,
    ...(request.reason ? [`Reason: ${request.reason}`] : []),
    ...(request.cwd !== null && request.cwd !== session.cwd ? [`In: ${request.cwd}`] : []),
    ...request.terms,
    ...(request.threadId === session.agent.nativeId ? [] : [askedBySubagent])
  ].join("\n")
}

/** The timeline's entry for a decision. An answer comes first, so that a long question can't crowd it out. */
export const decisionText = ({ subject, secret }: AgentRequest, decision: Decision) => {
  if (!decision.allow) return shortened(`Denied: ${subject}`)
  if (decision.answer === null) return shortened(`Approved${decision.forSession ? " for the session" : ""}: ${subject}`)
  return shortened(`Answered: ${secret ? "(a secret, which is not kept)" : decision.answer}\nAsked: ${subject}`)
}

/** Two requests with the same fingerprint grant the same thing. */
export const requestFingerprint = ({ kind, subject, cwd, terms }: AgentRequest) =>
  JSON.stringify([kind, subject, cwd, terms])

export const isAllowedForSession = ({ instructions: { allowed } }: Session, request: AgentRequest) =>
  allowed.some(({ fingerprint }) => fingerprint === requestFingerprint(request))

const decodeObject = jsonDecoder(Schema.Record({ key: Schema.String, value: Schema.Unknown }))

/** An answer that has to be a JSON object. Left says what to give instead. */
export const answerFields = (answer: string | null, required: ReadonlyArray<string>) =>
  Either.flatMap(decodeObject(answer ?? "{}"), (given) =>
    required.every((key) => Object.hasOwn(given, key)) ? Either.right(given) : Either.left("")
  ).pipe(
    Either.mapLeft(() => `Give --answer a JSON object${required.length > 0 ? ` with ${required.join(", ")}` : ""}`)
  )
