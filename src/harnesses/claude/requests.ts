/** What Claude Code asks of a person, in spex's words, and the replies to it. */
import { Either, Schema } from "effect"
import type { AgentRequest, Decision } from "../../domain/approval.ts"
import { answerFields } from "../../domain/approval.ts"
import { fieldText, question as questionField } from "../../domain/form.ts"
import type { Session } from "../../domain/record/session.ts"
import { formFields } from "../../formats/elicitation.ts"
import { editedFile, textField } from "../shared/claude-family.ts"
import type { Asked, FormRequest, SettingsInForce, ToolRequest } from "./protocol.ts"

type Reply = Either.Either<Readonly<Record<string, unknown>>, string>

interface Understood {
  readonly facts: Pick<AgentRequest, "kind" | "subject"> & Partial<AgentRequest>
  readonly allow: (answer: string | null) => Reply
}

export const Questions = Schema.Struct({
  questions: Schema.NonEmptyArray(
    Schema.Struct({
      question: Schema.String,
      multiSelect: Schema.optional(Schema.Boolean),
      options: Schema.Array(Schema.Struct({ label: Schema.String, description: Schema.String }))
    })
  )
})

/** What the agent is told of a denial. In the transcript, only these words tell a denial from a failure. */
export const declined = "The developer said no. Go on without it, or say why you can't."

export const allowed = { behavior: "allow" }

const takesNoAnswer = (reply: Readonly<Record<string, unknown>>) => (answer: string | null) =>
  answer === null ? Either.right(reply) : Either.left("This request takes no --answer")

const term = (name: string, value: string | null | undefined) => (value ? [`${name}: ${value}`] : [])

const question = (input: typeof Questions.Type): Understood => {
  const { questions } = input
  const isOnlyOne = questions.length === 1
  const numbers = questions.map((_, index) => String(index + 1))
  const how = `Give --answer ${isOnlyOne ? "your answer" : `a JSON object with ${numbers.join(", ")}`}`
  const lines = questions.flatMap(({ question, options }, index) => [
    isOnlyOne ? question : `${index + 1}: ${question}`,
    ...options.map(({ label, description }) => `- ${label}: ${description}`)
  ])
  const fields = questions.map((one, index) =>
    questionField(`${index + 1}`, one.question, one.options, one.multiSelect ? "list" : "text")
  )
  const reply = (given: Readonly<Record<string, unknown>>) => {
    const answers = questions.map(({ question }, index) => [question, [given[index + 1]].flat().join(", ")])
    return { ...allowed, updatedInput: { ...input, answers: Object.fromEntries(answers) } }
  }
  return {
    facts: {
      kind: "question",
      subject: lines.join("\n"),
      form: { heading: null, fields, answer: isOnlyOne ? "text" : "json" }
    },
    allow: (answer) =>
      !isOnlyOne
        ? Either.map(answerFields(answer, numbers), reply)
        : answer
          ? Either.right(reply({ 1: answer }))
          : Either.left(how)
  }
}

const marked = (mark: string, text: string | null) =>
  text
    ?.replace(/\n$/, "")
    .split("\n")
    .map((line) => `${mark}${line}`) ?? []

const toolFacts = ({
  tool_name,
  input,
  description,
  decision_reason,
  blocked_path
}: ToolRequest): Understood["facts"] => {
  const [command, file] = [textField(input, "command"), editedFile(tool_name, input)]
  const why = decision_reason === "dangerouslyDisableSandbox" ? null : decision_reason
  const terms = [...term("Why Claude Code asks", why), ...term("Touches", blocked_path)]
  if (tool_name === "Bash" && command !== null) {
    const outside = input.dangerouslyDisableSandbox === true ? ["It would run outside the sandbox."] : []
    return { kind: "command", subject: command, reason: textField(input, "description"), terms: [...outside, ...terms] }
  }
  if (file === null) {
    return { kind: "permissions", subject: `${tool_name} ${JSON.stringify(input)}`, reason: description ?? null, terms }
  }
  const added = textField(input, "new_string") ?? textField(input, "content") ?? textField(input, "new_source")
  const change = [`${tool_name} ${file}`, ...marked("-", textField(input, "old_string")), ...marked("+", added)]
  const everywhere = input.replace_all === true ? ["It replaces every occurrence."] : []
  return { kind: "edit", subject: change.join("\n"), terms: [...everywhere, ...terms] }
}

const form = ({ mcp_server_name, message, url, requested_schema }: FormRequest): Understood => {
  const fields = formFields(requested_schema?.properties ?? {}, requested_schema?.required ?? [])
  const subject = `${mcp_server_name}: ${message}`
  const accept = (content: object) => ({ action: "accept", content })
  return {
    facts: {
      kind: fields.length === 0 ? "permissions" : "form",
      subject,
      form: fields.length === 0 ? undefined : { heading: subject, fields, answer: "json" },
      terms: [...term("Open", url), ...fields.map(fieldText)]
    },
    allow:
      fields.length === 0
        ? takesNoAnswer(url ? { action: "accept" } : accept({}))
        : (answer) => Either.map(answerFields(answer, requested_schema?.required ?? []), accept)
  }
}

const understand = ({ request }: Asked): Understood => {
  if (request.subtype === "elicitation") return form(request)
  return request.tool_name === "AskUserQuestion" && Schema.is(Questions)(request.input)
    ? question(request.input)
    : { facts: toolFacts(request), allow: takesNoAnswer(allowed) }
}

export const requestOf = ({ agent: { nativeId } }: Session, asked: Asked): AgentRequest => ({
  key: asked.request_id,
  threadId: (asked.request.subtype === "can_use_tool" ? asked.request.agent_id : null) ?? nativeId ?? "",
  reason: null,
  cwd: null,
  mentions: [],
  terms: [],
  ...understand(asked).facts
})

/** Left says what is wrong with the answer. */
export const replyTo = (asked: Asked, decision: Decision): Reply => {
  if (decision.allow) return understand(asked).allow(decision.answer)
  const refusal = { behavior: "deny", message: declined }
  return Either.right(asked.request.subtype === "elicitation" ? { action: "decline" } : refusal)
}

/**
 * Whether a command that Claude Code can't match against rules may run in the sandbox all the same. It may unless it has
 * every word of a rule that denies or asks, or of a command that leaves the sandbox. A rule that asks about the project's own
 * files counts too, since the sandbox doesn't keep those.
 */
export const mayRunUnread = ({ sandbox, permissions }: (typeof SettingsInForce.Type)["effective"], command: string) => {
  const patternsOf = (list: ReadonlyArray<string> | null | undefined, form: RegExp) =>
    (list ?? []).flatMap((rule) => (form.test(rule) ? [form.exec(rule)?.[1] ?? ""] : []))
  const rules = [
    ...[permissions?.deny, permissions?.ask].flatMap((list) => patternsOf(list, /^Bash(?:\((.*)\))?$/s)),
    ...patternsOf(permissions?.ask, /^(?:Edit|Write|Read)(?:\((?!\/\/|~)(?:\.?\/)?(?:\*\*\/)?(.*)\))?$/s)
  ]
  const text = command.replace(/["'\\]/g, "")
  const hasWord = (word: string) => new RegExp(`(?<!\\w)${word.replace(/\W/g, "\\$&")}`).test(text)
  const mayMatch = (rule: string) =>
    rule
      .replace(/["'\\]/g, "")
      .split(/:?\*|\s+/)
      .filter(Boolean)
      .every(hasWord)
  return sandbox?.autoAllowBashIfSandboxed === true && ![...rules, ...(sandbox.excludedCommands ?? [])].some(mayMatch)
}

/**
 * Even in the sandbox, Claude Code asks about what it can't read, such as a loop, `find -exec` or most of `sed`. Gives the
 * command, if that is the reason. A hook and a mode each have a type of reason of their own, and so does a rule, unless
 * the command has several parts.
 */
export const unreadableCommand = ({ request }: Asked) => {
  if (request.subtype !== "can_use_tool" || request.tool_name !== "Bash") return null
  const isOnlyUnreadable =
    !request.input.dangerouslyDisableSandbox &&
    ["other", "subcommandResults"].includes(request.decision_reason_type ?? "")
  return isOnlyUnreadable ? textField(request.input, "command") : null
}
