import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import type { SpexError } from "../domain/errors/index.ts"
import { FinishMode } from "../domain/record/instructions.ts"
import type { Services } from "../live.ts"
import { sendBackFeedback } from "../programs/landing/feedback.ts"
import { merge } from "../programs/landing/merge.ts"
import { openPullRequest } from "../programs/landing/pull-request.ts"
import { sendBack } from "../programs/landing/send-back.ts"
import { mendAll } from "../programs/records/damage.ts"
import { retry, retryAll } from "../programs/schedule/retry.ts"
import { approve, deny } from "../programs/session/approvals.ts"
import { close } from "../programs/session/close.ts"
import { deliver } from "../programs/session/deliver.ts"
import { interrupt } from "../programs/session/interrupt.ts"
import { launch } from "../programs/session/launch.ts"
import { resume, resumeAll } from "../programs/session/resume.ts"
import { stop } from "../programs/session/stop.ts"
import { SomeFailed } from "./problem.ts"

/** A prompt at Codex's limit takes 12 MiB when JSON escapes every character as a surrogate pair. */
export const bodyBytes = 16 * 2 ** 20

const Text = Schema.String
const MaybeText = Schema.optional(Text)
const Texts = Schema.optional(Schema.Array(Text))
const Flag = Schema.optional(Schema.Boolean)

const command = <A, I>(
  body: Schema.Schema<A, I>,
  run: (id: string, body: A) => Effect.Effect<unknown, SpexError | SomeFailed, Services>
) => {
  // A misspelt field must not be taken for one that was left out.
  const decode = jsonDecoder(body.annotations({ parseOptions: { onExcessProperty: "error" } }))
  return (id: string, text: string) => Either.map(decode(text || "{}"), (decoded) => run(id, decoded))
}

const Nothing = Schema.Struct({})

const Launch = Schema.Struct({
  prompt: Text,
  launcher: MaybeText,
  title: MaybeText,
  name: MaybeText,
  base: MaybeText,
  branch: MaybeText,
  model: MaybeText,
  effort: MaybeText,
  image: Texts,
  after: Texts,
  finish: Schema.optional(Schema.Literal(...FinishMode.literals, "none")),
  maxMinutes: Schema.optional(Schema.Positive),
  maxTokens: Schema.optional(Schema.Int.pipe(Schema.positive()))
})

/** What was on screen when the user asked for it to land. */
const reviewed = { expect: Text, into: MaybeText, ownOnly: Flag, withInherited: Flag }

const resumeEach = Effect.flatMap(resumeAll, (all) => {
  const failures = all.flatMap(({ result, ...which }) =>
    Either.isLeft(result) ? [{ ...which, error: result.left }] : []
  )
  return failures.length > 0
    ? Effect.fail(new SomeFailed({ failures }))
    : Effect.succeed(all.map(({ result }) => Either.getOrNull(result)))
})

const SendBack = Schema.Struct({
  head: Text,
  into: Text,
  withInherited: Flag,
  conflicts: Texts,
  check: Schema.optional(Schema.Struct({ command: Text, exitCode: Schema.Number, output: Text }))
}).pipe(
  Schema.filter(
    ({ conflicts = [], check }) =>
      conflicts.length > 0 !== (check !== undefined) || 'it needs either "conflicts" or "check"'
  )
)

/** Each takes a session's id and a request's body, and gives the program to run or what is wrong with the body. */
export const commands = {
  launch: command(Launch, (_, { image, name, ...request }) => launch({ title: name, ...request, images: image })),
  resumeAll: command(Nothing, () => resumeEach),
  mend: command(Nothing, () => Effect.as(mendAll, { mended: true })),
  send: command(Schema.Struct({ text: Text, image: Texts, queue: Flag }), (id, { text, image, queue }) =>
    deliver(id, text, { images: image, queue })
  ),
  interrupt: command(Nothing, (id) => interrupt(id)),
  stop: command(Nothing, (id) => stop(id)),
  resume: command(Nothing, (id) => resume(id)),
  retry: command(Nothing, (id) => retry(id)),
  retryAll: command(Nothing, () => retryAll),
  sendBack: command(SendBack, sendBack),
  close: command(Schema.Struct({ force: Flag }), (id, { force }) => close(id, force === true)),
  approve: command(Schema.Struct({ request: MaybeText, answer: MaybeText, forSession: Flag }), approve),
  deny: command(Schema.Struct({ request: MaybeText }), deny),
  merge: command(Schema.Struct({ ...reviewed, squash: Flag, close: Flag, sendBack: Flag, message: MaybeText }), merge),
  pr: command(Schema.Struct({ ...reviewed, draft: Flag }), openPullRequest),
  sendFeedback: command(Schema.Struct({ comments: Texts }), (id, { comments }) => sendBackFeedback(id, comments))
}

export type CommandName = keyof typeof commands

export const commandNames = Object.keys(commands) as ReadonlyArray<CommandName>
