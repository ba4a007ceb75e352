import { Effect } from "effect"
import { LoginUnusable, NotLoggedIn } from "../../domain/errors/index.ts"
import { hostOfUrl } from "../../domain/sandbox/hosts.ts"
import { Files } from "../../services/index.ts"
import type { AcpAgent } from "./agent.ts"
import { folderFrom, laidOver, settingsIn, textsAt, variable } from "./users-settings.ts"

const name = "Gemini CLI"

const linked = [
  "oauth_creds.json",
  "google_accounts.json",
  "installation_id",
  ".env",
  "policies",
  "skills",
  "extensions"
]

const managed = "/etc/gemini-cli"

const editTools = ["write_file", "replace"]

/** It outranks whatever would let an edit past the spec gate unasked. */
const askAboutEdits = `[[rule]]\ntoolName = ${JSON.stringify(editTools)}\ndecision = "ask_user"\npriority = 1\n`

/** That rule would outrank the user's own refusal of an edit too. */
const deniesEdits = (policies: string) =>
  Effect.gen(function* () {
    const [files, { parseToml }] = [yield* Files, yield* Effect.promise(() => import("../../formats/toml.ts"))]
    const paths = (yield* files.list(policies)).flatMap((file) =>
      file.endsWith(".toml") ? [`${policies}/${file}`] : []
    )
    const all = yield* Effect.forEach(paths, (path) =>
      Effect.flatMap(files.read(path), (text) => parseToml(path, text ?? ""))
    )
    return all
      .flatMap(({ rule }) => [rule].flat())
      .some(
        (rule) =>
          textsAt(rule, "decision").includes("deny") &&
          textsAt(rule, "toolName").some((tool) => ["*", ...editTools].includes(tool))
      )
  })

/** The hosts that its login and its model need. */
const hostsFor = (home: string, method: string | undefined) =>
  Effect.gen(function* () {
    const files = yield* Files
    const stored = (yield* files.read(`${home}/.env`)) ?? ""
    const value = (key: string) =>
      Effect.map(
        variable(key),
        (set) => set ?? new RegExp(`^\\s*(?:export +)?${key} *= *["']?([^"'\\s]+)`, "m").exec(stored)?.[1]
      )
    const hostFrom = (key: string, usual: string) =>
      Effect.map(value(key), (url) => hostOfUrl(url ?? "") ?? `${usual}.googleapis.com:443`)
    const unusable = (why: string) => new LoginUnusable({ agent: name, why })
    switch (method ?? ((yield* value("GEMINI_API_KEY")) && "gemini-api-key")) {
      case "gemini-api-key":
        if (!(yield* value("GEMINI_API_KEY")))
          return yield* unusable("its key is in the keychain, and not in GEMINI_API_KEY")
        return [yield* hostFrom("GOOGLE_GEMINI_BASE_URL", "generativelanguage")]
      case "oauth-personal":
        if (!(yield* files.exists(`${home}/oauth_creds.json`)))
          return yield* unusable("it is in the keychain, and not in oauth_creds.json")
        return [
          yield* hostFrom("CODE_ASSIST_ENDPOINT", "cloudcode-pa"),
          "oauth2.googleapis.com:443",
          "www.googleapis.com:443"
        ]
      case "vertex-ai":
        if (!(yield* value("GOOGLE_API_KEY")))
          return yield* unusable("it needs your gcloud credentials, which are hidden, or GOOGLE_API_KEY")
        return [yield* hostFrom("GOOGLE_VERTEX_BASE_URL", "aiplatform")]
      case undefined:
        return yield* new NotLoggedIn({ login: "gemini" })
      default:
        return yield* unusable(`spex doesn't know which hosts "${method}" needs`)
    }
  })

export const gemini: AcpAgent = {
  id: "gemini",
  name,
  minimumVersion: "0.72.0",
  projectFolder: ".gemini",
  otherSettings: ["GEMINI.md"],
  login: "gemini",
  userFolder: { usual: ".gemini", variable: "GEMINI_CLI_HOME", below: ".gemini", secrets: ["*"] },
  steers: false,
  routineRequests: ["execute", "edit"],
  countsTokens: true,

  setUp: ({ model }, { tree, state, given }, duties) =>
    Effect.gen(function* () {
      const home = `${yield* folderFrom("GEMINI_CLI_HOME", "")}/.gemini`
      // It takes an organisation's files only from root, and in the sandbox nothing is root's. So they are given as the user's.
      const users = yield* settingsIn(`${home}/settings.json`, `${managed}/settings.json`)
      const policies = yield* Effect.filter([`${home}/policies`, `${managed}/policies`], (yield* Files).exists)
      const denies = yield* Effect.exists(policies, deniesEdits)
      const own = {
        context: { fileName: [...new Set([...textsAt(users, "context", "fileName"), "GEMINI.md", "AGENTS.md"])] },
        // A worker can write the project's .env, in which a variable can name a program.
        advanced: { ignoreLocalEnv: true },
        general: { enableAutoUpdate: false, checkpointing: { enabled: false } },
        tools: { shell: { enableInteractiveShell: false } }
      }
      // A project may choose other names for its context files, and the user's own are then looked for by those.
      const [context = "GEMINI.md"] = textsAt(yield* settingsIn(`${tree}/.gemini/settings.json`), "context", "fileName")
      const rules = [...(denies ? [] : [`${given}/edits.toml`]), `${state}/managed`]
      return {
        args: [
          "--acp",
          "--approval-mode",
          "default",
          ...rules.map((path) => `--admin-policy=${path}`),
          ...(model ? ["--model", model] : [])
        ],
        modelHosts: yield* hostsFor(home, textsAt(users, "security", "auth", "selectedType")[0]),
        keptVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        readable: [],
        links: {
          ...Object.fromEntries(linked.map((file) => [`.gemini/${file}`, `${home}/${file}`])),
          ...{ ".gemini/settings.json": `${given}/settings.json`, [`.gemini/${context}`]: `${given}/context.md` },
          managed: `${managed}/policies`
        },
        files: {
          ...{ "settings.json": JSON.stringify(laidOver(users, own)), "edits.toml": askAboutEdits },
          "context.md": `${(yield* (yield* Files).read(`${home}/${context}`)) ?? ""}\n\n${duties}\n`
        },
        variables: {
          ...{ GEMINI_CLI_HOME: state, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "1" },
          ...{ GEMINI_SANDBOX: "false", NO_BROWSER: "true" }
        }
      }
    })
}
