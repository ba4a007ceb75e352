import { Schema } from "effect"

const optional = <A, I>(schema: Schema.Schema<A, I>, description: string) =>
  Schema.optionalWith(schema, { exact: true }).annotations({ description })

const Words = Schema.NonEmptyString

const LauncherSettings = Schema.Struct({
  harness: optional(Words, "The harness to run. It may be left out when the launcher is named after one."),
  command: optional(
    Schema.Union(Words, Schema.NonEmptyArray(Words)),
    "The agent's program, or a list of it and its first arguments. No shell reads it. Most options belong in spex.local.json."
  ),
  model: optional(Words, "The model, for a harness that takes one."),
  sandbox: optional(
    Schema.Literal("read-only", "workspace-write", "danger-full-access"),
    "Codex's sandbox. Only spex.local.json may say danger-full-access."
  ),
  approval: optional(
    Schema.Literal("untrusted", "on-request", "never"),
    "When Codex asks for approval. Only spex.local.json may say never."
  ),
  mode: optional(
    Schema.Literal("plan", "build", "edit", "guarded", "yolo"),
    "z-code's permission mode. Only spex.local.json may say yolo."
  )
})
export type LauncherSettings = typeof LauncherSettings.Type

const BranchPrefix = Schema.String.pipe(
  Schema.pattern(/^\w[\w-]*(\/\w[\w-]*)*$/, {
    message: () => "expected letters, digits, _ and -, with / between parts"
  })
)

/** `spex.json`, which a team shares. */
export const SharedConfig = Schema.Struct({
  $schema: optional(Schema.String, "Where an editor finds this schema."),
  version: optional(Schema.Literal(1), "The version of this format."),
  defaultLauncher: optional(Words, "The launcher for a session that names none."),
  launchers: optional(Schema.Record({ key: Schema.String, value: LauncherSettings }), "Named ways to run an agent."),
  showHeadless: optional(
    Schema.Boolean,
    "Whether the dashboard's launcher picker starts with headless launchers shown."
  ),
  branchPrefix: optional(BranchPrefix, "The start of each session's branch name."),
  setup: optional(Words, "A shell command that prepares a new worktree before the prompt is sent."),
  check: optional(Words, "A shell command that must pass on the merged result before it lands.")
})

/** `spex.local.json`, which stays on one machine. */
export const PrivateConfig = Schema.Struct({
  ...SharedConfig.fields,
  notify: optional(Words, "A shell command that gets a session as JSON on stdin when it needs you."),
  checkSandbox: optional(Schema.Boolean, "False runs the check outside its sandbox, for one that needs more.")
})
export type ProjectConfig = typeof PrivateConfig.Type

/** Why the committed file may not set each of the keys that only the private one has. */
export const privateOnly: Record<Exclude<keyof ProjectConfig, keyof typeof SharedConfig.Type>, string> = {
  notify: "it runs a command on your machine whenever a session needs you",
  checkSandbox: "a committed file must not be able to run a worker's code outside the sandbox"
}

export const sharedConfigFile = "spex.json"
export const privateConfigFile = "spex.local.json"

/** Private settings win, field by field within a launcher. */
export const overlayConfig = (shared: ProjectConfig, local: ProjectConfig): ProjectConfig => ({
  ...shared,
  ...local,
  launchers: Object.fromEntries(
    Object.keys({ ...shared.launchers, ...local.launchers }).map((name) => [
      name,
      { ...shared.launchers?.[name], ...local.launchers?.[name] }
    ])
  )
})
