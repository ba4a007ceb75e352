/**
 * A launched z-code runs whole in spex's sandbox. Its `HOME` is a folder of the session's, with links to the user's files, so
 * it keeps its conversation there, and can change nothing that a later z-code would load.
 */
import { Effect } from "effect"
import { privateConfigFile } from "../../domain/config.ts"
import { sentence } from "../../domain/errors/failure.ts"
import { NoAgentSandbox } from "../../domain/errors/index.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import type { Session } from "../../domain/record/session.ts"
import {
  type AgentRights,
  Files,
  Installation,
  policyOfSession,
  Sandbox,
  withUsersRights
} from "../../services/index.ts"
import { noSandbox } from "./hooks.ts"
import { runFiles } from "./run-files.ts"

export const isSandboxed = ({ settings }: Launcher) => settings.sandbox === "workspace-write"

export const withoutSandbox = ({ name }: Launcher) =>
  `To run z-code with your own rights, add "launchers": { "${name}": { "sandbox": "${noSandbox}" } } to ${privateConfigFile}`

export const refusal = (launcher: Launcher) => (cause: { readonly detail: string }) =>
  new NoAgentSandbox({ detail: `${sentence(cause.detail)} ${withoutSandbox(launcher)}`, cause })

const settings = ["AGENTS.md", "skills", "agents", "commands", "cli/config.json", "cli/plugins"]

/** The command that runs its arguments. They stay arguments, since a quoted prompt could be too long for one. */
export const itsArguments = 'exec "$@"'

/** Gives the way to run a command as the session's z-code is run. `answer` gets the hooks. */
export const enclose = (session: Session, answer: AgentRights["answer"]) =>
  Effect.gen(function* () {
    if (!isSandboxed(session.launcher)) return withUsersRights.confine
    const [files, { home: store, userHome }, { home, task }] = yield* Effect.all([
      Files,
      Installation,
      runFiles(session.id)
    ])
    const logins = (yield* files.list(`${userHome}/.zcode/v2`)).flatMap((name) =>
      name.endsWith(".json") ? [`v2/${name}`] : []
    )
    const own = [...settings, ...logins].map((name) => `.zcode/${name}`)
    const linked = [...(yield* files.list(userHome)).filter((name) => name !== ".zcode"), ...own]
    const { confine } = yield* Effect.catchTag(
      (yield* Sandbox).openForAgent(yield* policyOfSession(session), {
        ...{ state: home, keptVariables: [], commands: null, answer },
        links: Object.fromEntries(linked.map((name) => [name, `${userHome}/${name}`])),
        readable: [...own.map((name) => `${userHome}/${name}`), `${store}/zcode/plugin`, task],
        variables: { HOME: home, ZCODE_DATA_BASE_DIR: home }
      }),
      "NoCheckSandbox",
      refusal(session.launcher)
    )
    return confine
  })
