import { type Command, Option } from "commander"
import { Effect, Either } from "effect"
import { BadUsage, SessionFailed } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import { FinishMode } from "../../domain/record/instructions.ts"
import type { SessionView } from "../../domain/record/view.ts"
import { waitFor } from "../../programs/observe/wait.ts"
import { type Closed, close } from "../../programs/session/close.ts"
import { deliver } from "../../programs/session/deliver.ts"
import { launch } from "../../programs/session/launch.ts"
import { resume, resumeAll } from "../../programs/session/resume.ts"
import type { LaunchInstructions } from "../../programs/session/starting/instructions.ts"
import { stop } from "../../programs/session/stop.ts"
import { Reporter } from "../../services/index.ts"
import { positiveNumber, repeated, subcommand, textFrom, unshield } from "../arguments.ts"
import { savedWorkLines } from "../closed-text.ts"
import { idOf } from "../named-sessions.ts"
import { errorJson, type Outcome, run, shown } from "../run.ts"
import { sessionSummary } from "../session-text.ts"
import { forEachNamed } from "../several.ts"
import { facts, oneLine } from "../text.ts"

export const summarised = (session: SessionView) => shown(session, sessionSummary)

const waited = (ids: ReadonlyArray<string>, seconds: number | undefined, any = false) =>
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

type NewOptions = Partial<Record<"promptFile" | "launcher" | "name" | "base" | "branch" | "model" | "effort", string>> &
  LaunchInstructions & {
    image?: ReadonlyArray<string>
    wait?: true
    timeout?: number
  }

const timeoutFlag = ["--timeout <seconds>", "give up waiting after this long", positiveNumber] as const

const imageFlag = ["--image <file>", "send this image with it; repeat it for more", repeated] as const

type SendOptions = Pick<NewOptions, "image" | "wait" | "timeout"> & { file?: string; queue?: true }

export const addSessionCommands = (session: Command) => {
  subcommand(
    session,
    "new [prompt]",
    "start an agent on a task, in a worktree of its own",
    'spex session new "Retry failed uploads"',
    "spex session new --prompt-file task.md --base release --wait"
  )
    .option("--prompt-file <file>", "read the prompt from a file, or - for standard input")
    .option("--launcher <name>", "the launcher to use")
    .option("--model <name>", "the model, instead of the launcher's")
    .option("--effort <level>", "how hard the model reasons, instead of the launcher's level")
    .option(...imageFlag)
    .option("--name <title>", "a title, instead of the prompt's first line", unshield)
    .option("--base <ref>", "the branch, commit or session to start from")
    .option("--branch <name>", "the name of its new branch")
    .option("--after <session>", "start once that session has landed; repeat it for more", repeated)
    .addOption(
      new Option("--finish <how>", "what to do with a merge proposal, once it has passed the check").choices([
        ...FinishMode.literals,
        "none"
      ])
    )
    .option("--reviewer <launcher>", "have a second agent read the checked change, or none")
    .option("--max-minutes <n>", "interrupt it after this long in turns", positiveNumber)
    .option("--max-tokens <n>", "interrupt it after this many tokens", positiveNumber)
    .option("--wait", "wait until the agent's turn ends")
    .option(...timeoutFlag)
    .action((inline: string | undefined, { promptFile, name, wait, timeout, image, ...rest }: NewOptions) =>
      run(
        Effect.gen(function* () {
          const prompt = yield* textFrom("prompt", "--prompt-file", inline, promptFile)
          const started = yield* launch({ ...rest, prompt, title: name, images: image })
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

  subcommand(
    session,
    "send <session> [text]",
    "steer the running turn, or start the next",
    'spex session send 3fa9c1 "Add a test too"'
  )
    .option("--file <file>", "read the message from a file, or - for standard input")
    .option(...imageFlag)
    .option("--queue", "keep it for the next turn, instead of steering this one")
    .option("--wait", "wait until the agent's turn ends")
    .option(...timeoutFlag)
    .action((selector: string, inline: string | undefined, options: SendOptions) =>
      run(
        Effect.gen(function* () {
          const id = yield* idOf(selector)
          const text = yield* textFrom("message", "--file", inline, options.file)
          yield* (yield* Reporter).progress("Sending the message")
          const sent = yield* deliver(id, text, { images: options.image, queue: options.queue })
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

  subcommand(
    session,
    "close <session...>",
    "archive it, and remove its worktree and branch",
    "spex session close 3fa9c1 b07e52"
  )
    .option("--force", "save unlanded work under refs/spex/ instead of refusing")
    .action((selectors: ReadonlyArray<string>, { force }: { force?: true }) =>
      run(forEachNamed(selectors, (id) => close(id, force === true), closedText, "was not closed"))
    )
}
