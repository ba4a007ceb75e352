import { Effect } from "effect"
import { LoginUnusable } from "../../domain/errors/index.ts"
import { hostOfUrl } from "../../domain/sandbox/hosts.ts"
import { Files, Project } from "../../services/index.ts"
import type { AcpAgent } from "./agent.ts"
import { openCodePlugin } from "./opencode-plugin.ts"
import { at, folderFrom, settingsIn, textsAt, treeOf, variable } from "./users-settings.ts"

const settingsFiles = ["config.json", "opencode.json", "opencode.jsonc"].map((name) => `opencode/${name}`)

/** Each provider's host, and the variables that may hold its key. Any other needs a `baseURL`, or a place in `hosts`. */
const providers: Readonly<Record<string, ReadonlyArray<string>>> = {
  opencode: ["opencode.ai", "OPENCODE_API_KEY"],
  anthropic: ["api.anthropic.com", "ANTHROPIC_API_KEY"],
  openai: ["api.openai.com", "OPENAI_API_KEY"],
  google: ["generativelanguage.googleapis.com", "GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"],
  openrouter: ["openrouter.ai", "OPENROUTER_API_KEY"],
  xai: ["api.x.ai", "XAI_API_KEY"],
  groq: ["api.groq.com", "GROQ_API_KEY"],
  mistral: ["api.mistral.ai", "MISTRAL_API_KEY"],
  deepseek: ["api.deepseek.com", "DEEPSEEK_API_KEY"]
}

const settingsFolder = folderFrom("XDG_CONFIG_HOME", "/.config")

export const openCode: AcpAgent = {
  id: "opencode",
  name: "OpenCode",
  minimumVersion: "1.19.5",
  projectFolder: ".opencode",
  otherSettings: ["opencode.json", "opencode.jsonc"],
  login: "opencode auth login",
  userFolder: {
    ...{ usual: ".local/share/opencode", variable: "XDG_DATA_HOME", below: "opencode" },
    ...{ secrets: ["*"], filesInSettings: settingsFiles }
  },
  steers: true,
  routineRequests: [],
  countsTokens: false,
  // It exits if it can't write this file.
  neededFiles: Effect.map(settingsFolder, (folder) => ({
    [`${folder}/opencode/.gitignore`]: "node_modules\n.gitignore\n"
  })),

  setUp: ({ model: chosen, mode }, { tree, state, given, shell }, duties) =>
    Effect.gen(function* () {
      const [config, { root }] = [yield* settingsFolder, yield* Project]
      const [data, cache] = [
        yield* folderFrom("XDG_DATA_HOME", "/.local/share"),
        yield* folderFrom("XDG_CACHE_HOME", "/.cache")
      ]
      const files = [
        ...settingsFiles.map((name) => `${config}/${name}`),
        (yield* variable("OPENCODE_CONFIG")) ?? []
      ].flat()
      const [users, logins] = [yield* settingsIn(...files), yield* settingsIn(`${data}/opencode/auth.json`)]
      // The worktree's own settings are not read, as they can name programs. These two come from the main checkout's.
      const { model: projects, permission = {} } = yield* settingsIn(`${root}/opencode.json`, `${root}/opencode.jsonc`)
      const [model] = textsAt(chosen ?? projects ?? users.model)
      const renewed = Object.keys(logins).filter((id) => at(logins, id, "type") === "oauth")
      const provider = model?.split("/")[0]
      if (provider === undefined ? renewed.length > 0 : renewed.includes(provider)) {
        const why = `it renews its login to ${provider ?? renewed.join(", ")} by rewriting auth.json, where a worker could then plant a command`
        return yield* new LoginUnusable({ agent: "OpenCode", why })
      }
      const inUse = provider === undefined ? Object.keys({ ...providers, ...treeOf(users.provider) }) : [provider]
      const named = [...JSON.stringify(users).matchAll(/\{env:(\w+)\}/g)].map(([, name = ""]) => name)
      const hostsOf = (id: string) => {
        const own = textsAt(users, "provider", id, "options", "baseURL").flatMap((url) => hostOfUrl(url) ?? [])
        return own.length > 0 ? own : (providers[id] ?? []).slice(0, 1).map((host) => `${host}:443`)
      }
      const limitsPaths = [users.permission, permission].some(
        (rules) => typeof rules === "string" || at(rules, "*") || at(rules, "external_directory")
      )
      const own = {
        ...{ model, shell, permission, autoupdate: false, share: "disabled", plugin: [`file://${given}/plugin.js`] },
        instructions: [`${given}/duties.md`, `${tree}/AGENTS.md`],
        // Each of these would run a worker's files beside the login.
        ...{ snapshot: false, formatter: false, lsp: false },
        ...{ agent: { title: { disable: true } }, experimental: { continue_loop_on_deny: true } }
      }
      const rules = {
        ...(!limitsPaths && { external_directory: "allow" }),
        ...(mode === "manual" && { edit: "ask", bash: "ask" }),
        // A sub-agent's request never reaches spex, and its turn would hang.
        task: "deny"
      }
      const guarded = yield* Effect.forEach([...files, `${data}/opencode`, state, "/proc"], (yield* Files).realPath)
      return {
        args: ["acp"],
        modelHosts: inUse.flatMap(hostsOf),
        keptVariables: [
          ...named,
          ...inUse.flatMap((id) => [...(providers[id] ?? []).slice(1), ...textsAt(users, "provider", id, "env")])
        ],
        readable: files,
        links: {
          "data/opencode/auth.json": `${data}/opencode/auth.json`,
          ...Object.fromEntries(
            ["models.json", "bin", "packages"].map((name) => [`cache/opencode/${name}`, `${cache}/opencode/${name}`])
          )
        },
        files: { "duties.md": duties, "plugin.js": openCodePlugin(guarded, `${state}/data/opencode/tool-output`) },
        variables: {
          ...{ XDG_DATA_HOME: `${state}/data`, XDG_STATE_HOME: `${state}/state`, XDG_CACHE_HOME: `${state}/cache` },
          // It unpacks libraries of its own there.
          BUN_TMPDIR: state,
          ...{ OPENCODE_CONFIG_CONTENT: JSON.stringify(own), OPENCODE_PERMISSION: JSON.stringify(rules) },
          ...{ OPENCODE_DISABLE_PROJECT_CONFIG: "1", OPENCODE_DISABLE_MODELS_FETCH: "1" }
        }
      }
    })
}
