import { Schema } from "effect"
import type { Pinned } from "./record/instructions.ts"
import { FinishMode, RetryPolicy, usualDeadlines } from "./record/instructions.ts"
import { hostPattern } from "./sandbox/hosts.ts"
import type { SandboxSettings } from "./sandbox/policy.ts"

const optional = <A, I>(schema: Schema.Schema<A, I>, description: string) =>
  Schema.optionalWith(schema, { exact: true }).annotations({ description })

const Words = Schema.String.pipe(Schema.pattern(/\S/, { message: () => "expected some text, and this is blank" }))
const Minutes = Schema.Number.pipe(Schema.positive(), Schema.lessThanOrEqualTo(525_600))

/** One of the launcher settings that a harness takes. */
export interface Setting {
  readonly schema: Schema.Schema.AnyNoContext
  readonly description: string
}

export type Settings = Readonly<Record<string, Setting>>

/** A launcher as a configuration file gives it: these two keys, and its harness's own settings. */
export interface LauncherEntry {
  readonly harness?: string
  readonly command?: string | ReadonlyArray<string>
  readonly [setting: string]: string | ReadonlyArray<string> | undefined
}

/** The schema accepts every harness's settings. Whether a setting suits the launcher's own harness is checked later. */
const launcherEntry = (harnesses: ReadonlyArray<Settings>): Schema.Schema<LauncherEntry> => {
  const anyHarnessTakes = (name: string) => {
    const all = [...new Set(harnesses.flatMap((settings) => settings[name] ?? []))]
    const description = [...new Set(all.map((setting) => setting.description))].join(" ")
    // A value that two harnesses take is listed once.
    const choices = all.flatMap(({ schema: { ast } }) => (ast._tag === "Union" ? ast.types : [ast]))
    const distinct = new Map(choices.map((ast) => [ast._tag === "Literal" ? ast.literal : ast, Schema.make(ast)]))
    return optional(Schema.Union(...distinct.values()), description)
  }
  const entry: Schema.Schema.AnyNoContext = Schema.Struct({
    harness: optional(Words, "The harness to run. It may be left out when the launcher is named after one."),
    command: optional(
      Schema.Union(Words, Schema.NonEmptyArray(Words)),
      "The agent's program, or a list of it and its first arguments. No shell reads it. Most options belong in spex.local.json."
    ),
    ...Object.fromEntries(harnesses.flatMap(Object.keys).map((name) => [name, anyHarnessTakes(name)]))
  })
  return entry
}

const BranchPrefix = Schema.String.pipe(
  Schema.pattern(/^\w[\w-]*(\/\w[\w-]*)*$/, {
    message: () => "expected letters, digits, _ and -, with / between parts"
  })
)

/** `spex.json`, which a team shares. */
export const sharedConfig = (harnesses: ReadonlyArray<Settings>) =>
  Schema.Struct({
    $schema: optional(Schema.String, "Where an editor finds this schema."),
    version: optional(Schema.Literal(1), "The version of this format."),
    defaultLauncher: optional(Words, "The launcher for a session that names none."),
    launchers: optional(
      Schema.Record({ key: Schema.String, value: launcherEntry(harnesses) }),
      "Named ways to run an agent."
    ),
    showHeadless: optional(
      Schema.Boolean,
      "Whether the dashboard's launcher picker starts with headless launchers shown."
    ),
    branchPrefix: optional(BranchPrefix, "The start of each session's branch name."),
    setup: optional(Words, "A shell command that prepares a new worktree before the prompt is sent."),
    check: optional(Words, "A shell command that must pass on the merged result before it lands."),
    protect: optional(Schema.Array(Words), "Globs of further files that no change to lands until you have seen it."),
    tests: optional(Schema.Array(Words), "Globs of tests, beside those with the usual names."),
    reviewer: optional(Words, "The launcher of a second agent that reads each checked change before it lands."),
    checkMinutes: optional(Minutes, "How long each setup and check may run. The default is 60."),
    stallMinutes: optional(Minutes, "How long a turn may show no sign of life. The default is 30."),
    maxMinutes: optional(Minutes, "The default for --max-minutes."),
    maxTokens: optional(Schema.Int.pipe(Schema.positive()), "The default for --max-tokens."),
    registries: optional(Schema.Boolean, "False keeps a session's code from reaching your package registries."),
    maxActive: optional(Schema.Int.pipe(Schema.positive()), "How many turns run at once. Further tasks are queued."),
    retry: optional(RetryPolicy, "Continue a turn after a rate limit, an overload, a network fault or a dead agent.")
  })

/** `spex.local.json`, which stays on one machine. */
export const privateConfig = (harnesses: ReadonlyArray<Settings>) =>
  Schema.Struct({
    ...sharedConfig(harnesses).fields,
    notify: optional(Words, "A shell command that gets a session as JSON on stdin when it needs you."),
    forge: optional(
      Schema.Literal("github", "gitea", "forgejo", "none"),
      "What serves the remote, for pull requests. Only github.com is known without it."
    ),
    forgeUrl: optional(
      Schema.String.pipe(
        Schema.pattern(/^https?:\/\/[^\s@?#/][^\s@?#]*$/, {
          message: () => "expected an http(s) address with no credentials"
        })
      ),
      "The forge's web address, where the remote's own doesn't give it."
    ),
    finish: optional(FinishMode, "What to do with a merge proposal, for a session that is given no --finish."),
    checkSandbox: optional(Schema.Boolean, "False runs the check outside its sandbox, for one that needs more."),
    hosts: optional(
      Schema.Array(Schema.String.pipe(Schema.pattern(hostPattern, { message: () => "expected NAME or NAME:PORT" }))),
      "Hosts that a session's code may reach, beside your package registries."
    ),
    expose: optional(
      Schema.Array(
        Schema.String.pipe(
          Schema.pattern(/^(\/.*|~(\/.*)?|[A-Za-z_]\w*)$/, {
            message: () => "expected a variable's name, or a path that starts with / or ~/"
          })
        )
      ),
      "Paths and variables that the sandbox is not to hide."
    ),
    unconfined: optional(
      Schema.Array(Words),
      "What runs with your rights: an MCP server or a git hook by its name, and an agent's hook by its command."
    )
  })
export type ProjectConfig = ReturnType<typeof privateConfig>["Type"]

/** Why the committed file may not set each of the keys that only the private one has. */
export const privateOnly: Record<
  Exclude<keyof ProjectConfig, keyof ReturnType<typeof sharedConfig>["Type"]>,
  string
> = {
  notify: "it runs a command on your machine whenever a session needs you",
  forge: "it decides which host is sent your token",
  forgeUrl: "it decides which host is sent your token",
  finish: "a committed file must not be able to land or push work that you have not reviewed",
  checkSandbox: "a committed file must not be able to run a worker's code outside the sandbox",
  hosts: "it decides where a worker's code can send what it reads",
  expose: "it shows your secrets to a worker's code",
  unconfined: "a committed file must not be able to run a worker's code outside the sandbox"
}

export const sandboxSettingsOf = (config: ProjectConfig): SandboxSettings => {
  const { hosts = [], registries = true, expose = [], unconfined = [], checkSandbox = true } = config
  return { hosts, registries, expose, unconfined, checkSandbox }
}

export const pinnedFrom = (config: ProjectConfig): Pinned => {
  const { setup = null, check = null, checkMinutes, stallMinutes } = { ...usualDeadlines, ...config }
  return { setup, check, checkMinutes, stallMinutes }
}

export const sharedConfigFile = "spex.json"
export const privateConfigFile = "spex.local.json"

/** Private settings win, field by field within a launcher. The two files' globs add up. */
export const overlayConfig = (shared: ProjectConfig, local: ProjectConfig): ProjectConfig => ({
  ...shared,
  ...local,
  protect: [...(shared.protect ?? []), ...(local.protect ?? [])],
  tests: [...(shared.tests ?? []), ...(local.tests ?? [])],
  launchers: Object.fromEntries(
    Object.keys({ ...shared.launchers, ...local.launchers }).map((name) => [
      name,
      { ...shared.launchers?.[name], ...local.launchers?.[name] }
    ])
  )
})
