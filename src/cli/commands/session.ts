import type { Command } from "commander"
import { Effect, Either } from "effect"
import { BadUsage, SessionFailed } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import type { SessionView } from "../../domain/record/view.ts"
import { waitFor } from "../../programs/observe/wait.ts"
import { type Closed, CloseOptions, close, landedSessions } from "../../programs/session/close.ts"
import { DeliverOptions, deliver } from "../../programs/session/deliver.ts"
import { LaunchRequest, launch } from "../../programs/session/launch.ts"
import { resume, resumeAll } from "../../programs/session/resume.ts"
import { stop } from "../../programs/session/stop.ts"
import { Reporter } from "../../services/index.ts"
import { positiveNumber, subcommand, textFrom, withOptions } from "../arguments.ts"
import { savedWorkLines } from "../closed-text.ts"
import { idOf } from "../named-sessions.ts"
import { errorJson, type Outcome, run, shown } from "../run.ts"
import { sessionSummary } from "../session-text.ts"
import { forEachNamed, forEachOf } from "../several.ts"
import { facts, oneLine } from "../text.ts"

export const summarised = (session: SessionView) => shown(session, sessionSummary)

export const waited = (ids: ReadonlyArray<string>, seconds: number | undefined, any = false) =>
  Effect.gen(function* () {
    yield* (yield* Reporter).progress(`Waiting for ${ids.map(shortId).join(", ")}`)
    const sessions = (yield* waitFor(ids, seconds ?? null, { any })).slice(0, any ? 1 : undefined)
    const failed = sessions.find(({ status }) => status === "error")
    const failure = failed && new SessionFailed({ sessionId: failed.id, note: failed.note ?? "" })
    const json = sessions.length > 1 ? sessions : { ...sessions[0], ...(failure && { error: errorJson(failure) }) }
    return { json, text: () => sessions.map(sessionSummary).join("\n\n"), failure } satisfies Outcome
  })

export const closedText = (closed: Closed) => [`Closed ${shortId(closed.id)}.`, ...savedWorkLines(closed)].join("\n")

export const resumedEach = (results: Effect.Effect.Success<typeof resumeAll>): Outcome => {
  const json = results.map(({ id, title, result }) =>
    Either.getOrElse(result, (error) => ({ id, title, error: errorJson(error) }))
  )
  const lines = json.map((one) =>
    "error" in one ? `${shortId(one.id)}  not resumed: ${oneLine(one.error.message)}` : sessionSummary(one)
  )
  const [failure] = results.flatMap(({ result }) => (Either.isLeft(result) ? [result.left] : []))
  return { json, text: () => lines.join("\n") || "No session needs resuming.", failure }
}

export interface WaitOptions {
  readonly wait?: true
  readonly timeout?: number
}

const timeoutFlag = ["--timeout <seconds>", "give up waiting after this long", positiveNumber] as const

export const canWait = (command: Command, what = "the agent's turn ends") =>
  command.option("--wait", `wait until ${what}`).option(...timeoutFlag)

export const promptFileFlag = ["--prompt-file <file>", "read the prompt from a file, or - for standard input"] as const

type NewOptions = Omit<LaunchRequest, "prompt"> & WaitOptions & { readonly promptFile?: string }
type SendOptions = DeliverOptions & WaitOptions & { readonly file?: string }

export const addSessionCommands = (session: Command) => {
  const create = subcommand(
    session,
    "new [prompt]",
    "start an agent on a task, in a worktree of its own",
    'spex session new "Retry failed uploads"',
    "spex session new --prompt-file task.md --base release --wait"
  ).option(...promptFileFlag)
  canWait(withOptions(create, LaunchRequest)).action(
    (inline: string | undefined, { promptFile, wait, timeout, ...rest }: NewOptions) =>
      run(
        Effect.gen(function* () {
          const prompt = yield* textFrom("prompt", "--prompt-file", inline, promptFile)
          const started = yield* launch({ ...rest, prompt })
          if (wait) return yield* waited([started.id], timeout)
          if (started.status === "queued") return summarised(started)
          return shown(
            started,
            (one) =>
              `${sessionSummary(one)}\n${facts([
                ["branch", one.branch],
                ["worktree", one.worktree]
              ])}`
          )
        })
      )
  )

  subcommand(
    session,
    "wait <session...>",
    "wait until sessions are no longer working or queued",
    "spex session wait 3fa9c1 --timeout 600"
  )
    .option("--any", "return as soon as one has ended, and print that one")
    .option(...timeoutFlag)
    .action((selectors: ReadonlyArray<string>, { timeout, any }: { timeout?: number; any?: true }) =>
      run(Effect.flatMap(Effect.forEach(selectors, idOf), (ids) => waited(ids, timeout, any)))
    )

  const send = subcommand(
    session,
    "send <session> [text]",
    "steer the running turn, or start the next",
    'spex session send 3fa9c1 "Add a test too"'
  ).option("--file <file>", "read the message from a file, or - for standard input")
  canWait(withOptions(send, DeliverOptions)).action(
    (selector: string, inline: string | undefined, options: SendOptions) =>
      run(
        Effect.gen(function* () {
          const id = yield* idOf(selector)
          const text = yield* textFrom("message", "--file", inline, options.file)
          yield* (yield* Reporter).progress("Sending the message")
          const sent = yield* deliver(id, text, options)
          return options.wait ? yield* waited([id], options.timeout) : summarised(sent)
        })
      )
  )

  subcommand(
    session,
    "stop <session>",
    "end its turn and commands, and keep everything else",
    "spex session stop 3fa9c1"
  ).action((selector: string) => run(idOf(selector).pipe(Effect.flatMap(stop), Effect.map(summarised))))

  subcommand(
    session,
    "resume [session]",
    "bring a session back after a stop, a crash or a reboot",
    "spex session resume 3fa9c1",
    "spex session resume --all"
  )
    .option("--all", "resume every session that was not stopped")
    .action((selector: string | undefined, { all }: { all?: true }) => {
      if ((selector === undefined) === (all === undefined))
        return run(new BadUsage({ detail: "Name one session, or give --all" }))
      run(
        selector === undefined
          ? Effect.map(resumeAll, resumedEach)
          : idOf(selector).pipe(Effect.flatMap(resume), Effect.map(summarised))
      )
    })

  const closing = subcommand(
    session,
    "close [session...]",
    "archive it, and remove its worktree and branch",
    "spex session close 3fa9c1 b07e52",
    "spex session close --landed"
  ).option("--landed", "close every session whose work has all landed")
  withOptions(closing, CloseOptions).action(
    (selectors: ReadonlyArray<string>, { force, landed }: { force?: true; landed?: true }) =>
      run(
        Effect.gen(function* () {
          if (selectors.length > 0 === (landed ?? false))
            return yield* new BadUsage({ detail: "Name sessions, or give --landed" })
          const closeOne = (id: string) => close(id, force === true)
          if (!landed) return yield* forEachNamed(selectors, closeOne, closedText, "was not closed")
          const ids = (yield* landedSessions).map(({ id }) => id)
          return ids.length === 0
            ? shown([], () => "No open session has landed.")
            : yield* forEachOf(ids, closeOne, closedText, "was not closed")
        })
      )
  )
}
