import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import type { SpexError } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import type { Services } from "../live.ts"
import { command, commands as shared } from "../programs/commands.ts"
import { close, landedSessions } from "../programs/session/close.ts"
import { resumeAll } from "../programs/session/resume.ts"
import { SomeFailed } from "./problem.ts"

/** A prompt at Codex's limit takes 12 MiB when JSON escapes every character as a surrogate pair. */
export const bodyBytes = 16 * 2 ** 20

/** Gives the results if each has succeeded. */
const allOrFailures = <A>(
  all: ReadonlyArray<{ id: SessionId; title: string; result: Either.Either<A, SpexError> }>
) => {
  const failures = all.flatMap(({ result, ...which }) =>
    Either.isLeft(result) ? [{ ...which, error: result.left }] : []
  )
  return failures.length > 0
    ? Effect.fail(new SomeFailed({ failures }))
    : Effect.succeed(all.map(({ result }) => Either.getOrNull(result)))
}

const closeEach = Effect.flatMap(landedSessions, (sessions) =>
  Effect.forEach(sessions, ({ id, title }) =>
    Effect.map(Effect.either(close(id, false)), (result) => ({ id, title, result }))
  )
)

interface Command {
  readonly prepare: (
    given: unknown
  ) => Either.Either<(id: SessionId) => Effect.Effect<unknown, SpexError | SomeFailed, Services>, string>
}

/** Those that only read are GET routes. */
const { list: _list, report: _report, show: _show, review: _review, ...changing } = shared

const all = {
  ...changing,
  resumeAll: command(Schema.Struct({}), () => Effect.flatMap(resumeAll, allOrFailures)),
  closeLanded: command(Schema.Struct({}), () => Effect.flatMap(closeEach, allOrFailures))
} satisfies Record<string, Command>

export type CommandName = keyof typeof all

export const commandNames = Object.keys(all) as ReadonlyArray<CommandName>

const parse = jsonDecoder(Schema.Unknown)

/** Gives the program that a request's body asks for, or what is wrong with the body. */
export const programFor = (name: CommandName, id: SessionId, body: string) => {
  const { prepare }: Command = all[name]
  return Either.map(Either.flatMap(parse(body || "{}"), prepare), (run) => run(id))
}
