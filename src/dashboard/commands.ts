import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import { BadUsage, type SpexError } from "../domain/errors/index.ts"
import type { Services } from "../live.ts"
import { merge } from "../programs/landing/merge.ts"
import { approve, deny } from "../programs/session/approvals.ts"
import { close } from "../programs/session/close.ts"
import { deliver } from "../programs/session/deliver.ts"
import { interrupt } from "../programs/session/interrupt.ts"
import { launch } from "../programs/session/launch.ts"
import { resume, resumeAll } from "../programs/session/resume.ts"
import { stop } from "../programs/session/stop.ts"
import { Reporter } from "../services/index.ts"
import { problemOf } from "./problem.ts"
import type { JobReport } from "./protocol.ts"

/** A prompt at Codex's limit takes 12 MiB when JSON escapes every character as a surrogate pair. */
export const bodyBytes = 16 * 2 ** 20

const Text = Schema.String
const MaybeText = Schema.optional(Text)
const Flag = Schema.optional(Schema.Boolean)

const command = <A, I>(
  body: Schema.Schema<A, I>,
  run: (id: string, body: A) => Effect.Effect<unknown, SpexError, Services>
) => {
  // A misspelt field must not be taken for one that was left out.
  const decode = jsonDecoder(body.annotations({ parseOptions: { onExcessProperty: "error" } }))
  return (id: string, text: string) => Either.map(decode(text || "{}"), (decoded) => run(id, decoded))
}

const Nothing = Schema.Struct({})

/** Each takes a session's id and a request's body, and gives the program to run or what is wrong with the body. */
export const commands = {
  launch: command(Schema.Struct({ prompt: Text, launcher: MaybeText, title: MaybeText, base: MaybeText }), (_, body) =>
    launch(body)
  ),
  resumeAll: command(Nothing, () => Effect.flatMap(resumeAll, (all) => Either.all(all.map(({ result }) => result)))),
  send: command(Schema.Struct({ text: Text }), (id, { text }) => deliver(id, text)),
  interrupt: command(Nothing, (id) => interrupt(id)),
  stop: command(Nothing, (id) => stop(id)),
  resume: command(Nothing, (id) => resume(id)),
  close: command(Schema.Struct({ force: Flag }), (id, { force }) => close(id, force === true)),
  approve: command(Schema.Struct({ request: MaybeText, answer: MaybeText }), approve),
  deny: command(Schema.Struct({ request: MaybeText }), deny),
  merge: command(
    Schema.Struct({
      expect: Text,
      squash: Flag,
      close: Flag,
      sendBack: Flag,
      into: MaybeText,
      message: MaybeText,
      ownOnly: Flag,
      withInherited: Flag
    }),
    merge
  )
}

export type CommandName = keyof typeof commands

export const commandNames = Object.keys(commands) as ReadonlyArray<CommandName>

/** What a job's own process does: it runs one command, and tells the dashboard how that goes. */
export const perform = (
  name: CommandName,
  id: string,
  body: string,
  tell: (report: JobReport) => Effect.Effect<void>
) =>
  Either.getOrElse(commands[name](id, body), (detail) => Effect.fail(new BadUsage({ detail }))).pipe(
    Effect.provideService(Reporter, {
      progress: (progress) => tell({ progress }),
      notice: (notice) => tell({ notice }),
      output: (output) => tell({ output })
    }),
    Effect.matchCauseEffect({
      onSuccess: (result) => tell({ outcome: { result } }),
      onFailure: (cause) => tell({ outcome: { error: problemOf(cause) } })
    })
  )
