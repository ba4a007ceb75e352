/** What Claude Code starts without its shell prefix: hooks with `args`, language servers, and the helpers for its login. */

import { Effect, Predicate } from "effect"
import { WouldRunUnconfined } from "../../domain/errors/index.ts"
import { shellWord } from "../../domain/naming.ts"
import type { Session } from "../../domain/record/session.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { listPaths } from "../../domain/work.ts"
import { Files, Installation, Project } from "../../services/index.ts"
import { canStartAway, tellSwitchedOff } from "../shared/users-programs.ts"
import { settingsFolder } from "./hooks.ts"
import type { Settings } from "./user-settings.ts"
import { readSettings, valueIn } from "./user-settings.ts"

/** The hooks in a table of them that Claude Code starts with no shell, each as its words joined by spaces. */
const hooksWithArgs = (value: unknown): ReadonlyArray<string> => {
  if (!Predicate.isObject(value)) return []
  const [command, args] = [Reflect.get(value, "command"), Reflect.get(value, "args")]
  return typeof command === "string" && Array.isArray(args)
    ? [[command, ...args].join(" ")]
    : Object.values(value).flatMap(hooksWithArgs)
}

const leniently = (file: string) => Effect.orElseSucceed(readSettings(file), (): Settings => ({}))

/** The skills, agents and commands in a settings folder whose frontmatter has such a hook. */
const definitionsWithArgs = (folder: string) =>
  Effect.gen(function* () {
    const { list, read } = yield* Files
    const inFolder = (name: string, below: string) =>
      Effect.map(list(`${folder}/${name}`), (names) => names.map((entry) => `${folder}/${name}/${entry}${below}`))
    const files = yield* Effect.all([inFolder("skills", "/SKILL.md"), inFolder("agents", ""), inFolder("commands", "")])
    return yield* Effect.filter(files.flat(), (file) =>
      Effect.match(read(file), {
        onSuccess: (text) => /^hooks:.*\bargs["']?:/ms.test(/^\ufeff?---.*?^---/ms.exec(text ?? "")?.[0] ?? ""),
        onFailure: () => false
      })
    )
  })

/** Such a hook can't be switched off alone, so the session doesn't start. */
export const requireWrappableHooks = (settings: Settings, home: string, { tree, folders, unconfined }: SandboxPolicy) =>
  Effect.gen(function* () {
    const definitions = yield* Effect.forEach(
      [home, ...folders.map((one) => `${one}/${settingsFolder}`)],
      definitionsWithArgs
    )
    const found = [...hooksWithArgs(settings.hooks), ...definitions.flat().map((file) => file.replace(`${tree}/`, ""))]
    const entries = [...new Set(found)].filter((entry) => !unconfined.includes(entry))
    if (entries.length === 0) return
    yield* new WouldRunUnconfined({ what: `Claude Code has a hook with "args" (${listPaths(entries)})`, entries })
  })

/** Whether an installed plugin has a language server or a hook with `args`. */
const escapesWrapper = (home: string, id: string, installs: unknown) =>
  Effect.gen(function* () {
    const [name, marketplace = ""] = id.split("@")
    const known = yield* leniently(`${home}/plugins/known_marketplaces.json`)
    const { plugins } = yield* leniently(
      `${valueIn(known, marketplace, "installLocation")}/.claude-plugin/marketplace.json`
    )
    const listed = [plugins]
      .flat()
      .filter(Predicate.isRecord)
      .filter((entry) => entry.name === name)
    const folders = [installs]
      .flat()
      .filter(Predicate.isRecord)
      .map(({ installPath }) => String(installPath))
    return yield* Effect.exists(folders, (folder) =>
      Effect.gen(function* () {
        const manifests = [...listed, yield* leniently(`${folder}/.claude-plugin/plugin.json`)]
        const inline = manifests.flatMap(({ hooks }) => hooks ?? [])
        const files = yield* Effect.forEach(["hooks/hooks.json", ...inline.filter(Predicate.isString)], (file) =>
          leniently(`${folder}/${file}`)
        )
        return (
          manifests.some(({ lspServers }) => lspServers !== undefined) ||
          (yield* (yield* Files).exists(`${folder}/.lsp.json`)) ||
          hooksWithArgs([inline, files]).length > 0 ||
          (yield* definitionsWithArgs(folder)).length > 0
        )
      })
    )
  })

/** The `enabledPlugins` that switch off each such plugin. */
export const pluginsToSwitchOff = (session: Session, settings: Settings, home: string, { unconfined }: SandboxPolicy) =>
  Effect.gen(function* () {
    const enabled = Object.entries(Predicate.isRecord(settings.enabledPlugins) ? settings.enabledPlugins : {})
    const due = enabled.flatMap(([id, isOn]) => (isOn && !unconfined.includes(id) ? [id] : []))
    const installed = due.length === 0 ? {} : yield* leniently(`${home}/plugins/installed_plugins.json`)
    const off = yield* Effect.filter(due, (id) => escapesWrapper(home, id, valueIn(installed, "plugins", id)))
    for (const id of off) yield* tellSwitchedOff(session, `The plugin "${id}"`, id)
    return Object.fromEntries(off.map((id) => [id, false]))
  })

const loginHelpers = [
  "apiKeyHelper",
  "awsAuthRefresh",
  "awsCredentialExport",
  "gcpAuthRefresh",
  "otelHeadersHelper",
  "proxyAuthHelper"
]

/** These need the user's secrets, so they keep their rights, and are kept away from the worktree. */
export const helpersAway = (session: Session, settings: Settings) =>
  Effect.gen(function* () {
    const [{ root }, { userHome }] = yield* Effect.all([Project, Installation])
    const set = loginHelpers.flatMap((name) =>
      typeof settings[name] === "string" && settings[name] ? [[name, settings[name]] as const] : []
    )
    const moved = yield* Effect.forEach(set, ([name, command]) =>
      Effect.map(canStartAway([command], session), (isAway) => {
        const folder = shellWord(isAway ? userHome : root)
        return [name, `cd ${folder} && export CLAUDE_PROJECT_DIR=${folder} && ${command}`] as const
      })
    )
    return Object.fromEntries(moved)
  })
