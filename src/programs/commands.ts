/** The commands that the dashboard's API and `spex mcp` offer, each as its input's Schema and its program. */

import { Effect, Either, Predicate, Record, Schema } from "effect"
import { optionsOf } from "../domain/command.ts"
import { decoder } from "../domain/decode.ts"
import type { SessionId } from "../domain/ids.ts"
import { EditOptions, edit } from "./backlog/edit.ts"
import { ImportRequest, importTasks } from "./backlog/import.ts"
import { sendBackFeedback } from "./landing/feedback.ts"
import { merge } from "./landing/merge.ts"
import { openPullRequest, PullRequestOptions } from "./landing/pull-request.ts"
import { RevertOptions, revert } from "./landing/revert.ts"
import { ReviewOptions, review } from "./landing/review.ts"
import { SendBackRequest, sendBack } from "./landing/send-back.ts"
import { MergeOptions } from "./landing/steps/plan.ts"
import { closedSession } from "./observe/closed.ts"
import { ListOptions, listSessions, showSession } from "./observe/sessions.ts"
import { mendAll } from "./records/damage.ts"
import { ReportOptions, reportSince } from "./schedule/report.ts"
import { RetryOptions, retry, retryAll } from "./schedule/retry.ts"
import { ApproveOptions, approve, DenyOptions, deny } from "./session/approvals.ts"
import { CloseOptions, close } from "./session/close.ts"
import { DeliverOptions, deliver, WithdrawOptions, withdrawMessage } from "./session/deliver.ts"
import { interrupt } from "./session/interrupt.ts"
import { LaunchRequest, launch } from "./session/launch.ts"
import { resume } from "./session/resume.ts"
import { stop } from "./session/stop.ts"

/** `id` is the session's, for a command that is about one. */
export const command = <Fields extends Schema.Struct.Fields, A, E, R>(
  input: Schema.Struct<Fields>,
  run: (id: SessionId, given: Schema.Struct.Type<Fields>) => Effect.Effect<A, E, R>
) => {
  // A field may be named as its flag is, and a misspelt one must not be taken for one that was left out.
  const fieldsByFlag = new Map(optionsOf(input).map(({ flag, field }) => [/--(\w+)(?![\w-])/.exec(flag)?.[1], field]))
  const decode = decoder(
    Schema.make<Schema.Struct.Type<Fields>>(input.ast).annotations({ parseOptions: { onExcessProperty: "error" } })
  )
  const named = (given: unknown) =>
    Predicate.isRecord(given) ? Record.mapKeys(given, (key) => fieldsByFlag.get(key) ?? key) : given
  return {
    input,
    /** Gives the program to run, or what is wrong with the input. */
    prepare: (given: unknown) => Either.map(decode(named(given)), (decoded) => (id: SessionId) => run(id, decoded))
  }
}

const Nothing = Schema.Struct({})
const Text = Schema.String

export const commands = {
  launch: command(LaunchRequest, (_, request) => launch(request)),
  import: command(ImportRequest, (_, request) => importTasks(request)),
  list: command(ListOptions, (_, options) => Effect.map(listSessions(options), ({ sessions }) => sessions)),
  report: command(ReportOptions, (_, options) => reportSince(options)),
  retryAll: command(Nothing, () => retryAll),
  mend: command(Nothing, () => Effect.as(mendAll, { mended: true })),
  show: command(Nothing, (id) => Effect.catchTag(showSession(id), "UnknownSession", () => closedSession(id))),
  review: command(ReviewOptions, review),
  send: command(
    Schema.Struct({ text: Text.annotations({ description: "the message" }), ...DeliverOptions.fields }),
    (id, { text, ...options }) => deliver(id, text, options)
  ),
  withdraw: command(WithdrawOptions, withdrawMessage),
  edit: command(EditOptions, edit),
  interrupt: command(Nothing, (id) => interrupt(id)),
  stop: command(Nothing, (id) => stop(id)),
  resume: command(Nothing, (id) => resume(id)),
  retry: command(RetryOptions, retry),
  close: command(CloseOptions, (id, { force }) => close(id, force === true)),
  approve: command(ApproveOptions, approve),
  deny: command(DenyOptions, deny),
  // Away from the command line, nothing lands or is pushed unless the caller says what it has seen.
  merge: command(Schema.Struct({ ...MergeOptions.fields, expect: Text }), merge),
  pr: command(Schema.Struct({ ...PullRequestOptions.fields, expect: Text }), openPullRequest),
  revert: command(RevertOptions, revert),
  sendBack: command(SendBackRequest, sendBack),
  sendFeedback: command(Schema.Struct({ comments: Schema.optional(Schema.Array(Text)) }), (id, { comments }) =>
    sendBackFeedback(id, comments)
  )
}
