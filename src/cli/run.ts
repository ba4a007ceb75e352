import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Cause, Effect, Exit, type Scope } from "effect"
import { isSpexError, type SpexError, taxonomy, Unexpected } from "../domain/errors/index.ts"
import { InstallationLive } from "../layers/installation.ts"
import { write } from "../layers/node/stdio.ts"
import { liveServices, type Services } from "../live.ts"
import { requireInitialised } from "../programs/config/manifest.ts"
import { Reporter, Supervisor } from "../services/index.ts"
import { commandWords } from "./command-words.ts"
import { entry } from "./entry.ts"
import { aboutNamedSession } from "./named-sessions.ts"
import { terminalReporter } from "./reporter.ts"
import { commandNamedBy, refuseInSandbox, worksInSandbox } from "./sandbox.ts"
import { jsonLine, plain } from "./text.ts"

/** What a command has to say. With `failure` it is printed all the same, and the exit code is the failure's. */
export interface Outcome {
  readonly json: unknown
  readonly text: () => string
  readonly failure?: SpexError | undefined
}

/** A command that has already printed as it went gives null. */
export type Action<R = Services> = Effect.Effect<Outcome | null, SpexError, R | Scope.Scope>

export const shown = <A>(json: A, text: (value: A) => string, failure?: SpexError): Outcome => ({
  json,
  text: () => text(json),
  failure
})

const flags = process.argv.slice(2, process.argv.includes("--") ? process.argv.indexOf("--") : undefined)

/** Known before parsing, so that a usage error is JSON too. */
export const wantsJson = flags.includes("--json")

export const errorJson = ({ _tag, message }: SpexError) => ({ tag: _tag, message })

/** Prints one item of a stream. It ends the command quietly once the reader has gone. */
export const emit = (json: unknown, text: () => string) =>
  write(process.stdout, wantsJson ? jsonLine(json) : `${text()}\n`).pipe(
    Effect.flatMap((taken) => (taken ? Effect.void : Effect.interrupt))
  )

const fail = (error: SpexError, alreadyPrinted: boolean) =>
  Effect.suspend(() => {
    process.exitCode = taxonomy[error._tag].exitCode
    if (!wantsJson) return write(process.stderr, `spex: ${plain(error.message)}\n`)
    return alreadyPrinted ? Effect.void : write(process.stdout, jsonLine({ error: errorJson(error) }))
  })

const report = (exit: Exit.Exit<Outcome | null, SpexError>) =>
  Effect.gen(function* () {
    if (Exit.isSuccess(exit)) {
      if (exit.value === null) return
      const { json, text, failure } = exit.value
      yield* write(process.stdout, wantsJson ? jsonLine(json) : `${text()}\n`)
      if (failure !== undefined) yield* fail(failure, true)
    } else if (!Cause.isInterruptedOnly(exit.cause)) {
      const error = Cause.squash(exit.cause)
      if (process.env.SPEX_DEBUG) yield* write(process.stderr, `${Cause.pretty(exit.cause)}\n`)
      yield* fail(isSpexError(error) ? aboutNamedSession(error) : new Unexpected({ detail: String(error) }), false)
    }
  })

/** Runs a command that needs no repository. A signal interrupts it, so that its scopes still close. */
export const runAnywhere = (action: Action<never>) =>
  NodeRuntime.runMain(
    Effect.flatMap(terminalReporter, (reports) => Effect.provideService(action, Reporter, reports)).pipe(
      Effect.scoped,
      Effect.exit,
      Effect.flatMap(report)
    ),
    {
      disablePrettyLogger: true,
      disableErrorReporting: true,
      teardown: (exit, end) => end(Exit.isInterrupted(exit) ? 130 : Number(process.exitCode ?? 0))
    }
  )

const command = commandNamedBy(commandWords(flags))

/** For a command that reads sessions without being in a repository. */
export const refuseHere = Effect.provide(refuseInSandbox(command), InstallationLive(entry))

export const inRepository = <A>(action: Effect.Effect<A, SpexError, Services | Scope.Scope>, innermost = false) =>
  Effect.flatMap(liveServices({ cwd: ".", entry, innermost }), (services) =>
    Effect.provide(Effect.zipRight(refuseInSandbox(command), action), services)
  ).pipe(Effect.scoped)

export const runInRepository = (action: Action, innermost = false) => runAnywhere(inRepository(action, innermost))

/** Runs a command in a repository that has been set up. If the supervisor was killed, another is started first. */
export const run = (action: Action) =>
  runInRepository(
    Effect.gen(function* () {
      yield* requireInitialised()
      if (!worksInSandbox.test(command)) yield* (yield* Supervisor).revive
      return yield* action
    })
  )
