import type { Command } from "commander"
import { Effect } from "effect"
import { BadUsage, SpawnRefused } from "../../domain/errors/index.ts"
import { lendTerminal } from "../../layers/node/terminal.ts"
import { controlOf } from "../../programs/harness/registry.ts"
import { findSession, showSession } from "../../programs/observe/sessions.ts"
import { ApproveOptions, approve, DenyOptions, deny } from "../../programs/session/approvals.ts"
import { attach } from "../../programs/session/attach.ts"
import { interrupt } from "../../programs/session/interrupt.ts"
import { Reporter } from "../../services/index.ts"
import { subcommand, withOptions } from "../arguments.ts"
import { idOf } from "../named-sessions.ts"
import { run } from "../run.ts"
import { sessionSummary } from "../session-text.ts"
import { forEachNamed } from "../several.ts"
import { summarised } from "./session.ts"

const doing = (text: string) => Effect.flatMap(Reporter, ({ progress }) => progress(text))

const attached = (selector: string) =>
  Effect.gen(function* () {
    const session = yield* Effect.tap(findSession(selector), controlOf)
    if (!process.stdin.isTTY || !process.stdout.isTTY) return yield* new BadUsage({ detail: "attach needs a terminal" })
    yield* doing("Opening the session")
    const attachment = yield* attach(session.id)
    yield* doing("")
    const exitCode = yield* lendTerminal(attachment)
    if (exitCode !== 0)
      return yield* new SpawnRefused({
        command: attachment.argv[0] ?? "",
        detail: `it ended with exit code ${exitCode}`
      })
    return summarised(yield* showSession(session.id))
  })

export const addControlCommands = (session: Command) => {
  const approving = subcommand(
    session,
    "approve <session...>",
    "allow what it is waiting for",
    "spex session approve 3fa9c1",
    'spex session approve 3fa9c1 --request 5d41402a --answer "Use Postgres"'
  )
  withOptions(approving, ApproveOptions).action((selectors: ReadonlyArray<string>, options: ApproveOptions) =>
    run(
      selectors.length > 1 && (options.request ?? options.answer) !== undefined
        ? new BadUsage({ detail: "--request and --answer are about one session, so name only one" })
        : forEachNamed(
            selectors,
            (id) => Effect.zipRight(doing("Approving"), approve(id, options)),
            sessionSummary,
            "was not approved"
          )
    )
  )

  withOptions(
    subcommand(
      session,
      "deny <session>",
      "refuse what it is waiting for; the turn goes on",
      "spex session deny 3fa9c1"
    ),
    DenyOptions
  ).action((selector: string, options: DenyOptions) =>
    run(
      Effect.flatMap(idOf(selector), (id) =>
        Effect.map(Effect.zipRight(doing("Denying"), deny(id, options)), summarised)
      )
    )
  )

  subcommand(
    session,
    "interrupt <session>",
    "end its turn and commands, and keep it online",
    "spex session interrupt 3fa9c1"
  ).action((selector: string) =>
    run(idOf(selector).pipe(Effect.zipLeft(doing("Interrupting")), Effect.flatMap(interrupt), Effect.map(summarised)))
  )

  subcommand(
    session,
    "attach <session>",
    "open the agent's own interface in this terminal",
    "spex session attach 3fa9c1"
  ).action((selector: string) => run(attached(selector)))
}
