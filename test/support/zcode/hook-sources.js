// Which hooks a session runs. `zcode.json` and `.zcode/config.json` in the project are never among them.
import { existsSync } from "node:fs"
import { join, resolve } from "node:path"
import { findInProject, inHome, readJson } from "./files.js"
import * as is from "./shape.js"

const EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "PostToolUseFailure",
  "Stop"
]

const common = {
  command: is.filled,
  enabled: is.optional(is.boolean),
  timeoutMs: is.optional(is.positive),
  statusMessage: is.optional(is.filled),
  onError: is.optional(is.oneOf("allow", "deny"))
}
const isHook = is.either(
  is.loose({ ...common, type: is.oneOf("process"), args: is.optional(is.listOf(is.string)) }),
  is.loose({
    ...common,
    type: is.oneOf("command"),
    async: is.optional(is.boolean),
    shell: is.optional(is.either(is.oneOf(true), is.filled)),
    timeout: is.optional(is.positive)
  })
)
const isGroup = is.strict({
  matcher: is.optional(is.string),
  hooks: (hooks) => is.listOf(isHook)(hooks) && hooks.length > 0
})
const isUserConfig = is.loose({
  hooks: is.optional(
    is.strict({
      enabled: is.optional(is.boolean),
      timeoutMs: is.optional(is.positive),
      maxOutputBytes: is.optional(is.positive),
      events: is.optional(is.strict(Object.fromEntries(EVENTS.map((name) => [name, is.optional(is.listOf(isGroup))]))))
    })
  ),
  plugins: is.optional(
    is.loose({
      enabled: is.optional(is.boolean),
      dirs: is.optional(is.listOf(is.filled)),
      enabledPlugins: is.optional(is.recordOf(is.boolean))
    })
  )
})

// Outside the user config, an unknown event or a bad group costs only itself.
function flatten(events, origin) {
  return EVENTS.flatMap((event) =>
    (Array.isArray(events?.[event]) ? events[event] : [])
      .filter(isGroup)
      .flatMap(({ matcher, hooks }) => hooks.map((hook) => ({ ...hook, event, matcher, ...origin })))
  )
}

function loadPlugins({ enabled = true, dirs = [], enabledPlugins = {} }) {
  const plugins = new Map()
  for (const dir of enabled ? dirs : []) {
    // No `~` expansion, and a relative path depends on where z-code was started.
    const root = resolve(dir)
    const manifest = [".zcode-plugin", ".claude-plugin", ".codex-plugin"]
      .map((folder) => join(root, folder, "plugin.json"))
      .find(existsSync)
    const name = manifest && readJson(manifest)?.name
    if (!is.string(name) || !/^[a-z0-9][a-z0-9._-]{0,127}$/.test(name)) continue
    const id = `${name}@inline`
    if (plugins.has(id) || enabledPlugins[id] === false) continue
    plugins.set(id, { id, name, root, data: inHome("cli", "plugins", "data", id) })
  }
  return [...plugins.values()]
}

export function loadHooks(cwd) {
  const file = readJson(inHome("cli", "config.json"))
  // One bad field silently voids the whole file, its plugin list included.
  const { hooks: user = {}, plugins = {} } = isUserConfig(file) ? file : {}
  const fromPlugins = loadPlugins(plugins).flatMap((plugin) =>
    flatten(readJson(join(plugin.root, "hooks", "hooks.json"))?.hooks, { sourceKind: "plugin", plugin })
  )
  // Any plugin hook turns the runner on, which wakes user hooks that leave `enabled` out. Only `false` holds them.
  const userHooksRun = user.enabled ?? fromPlugins.length > 0
  const settings = process.env.ZCODE_STAND_IN_READS_SETTINGS === "1" && findInProject(cwd, ".zcode/settings.json")
  const hooks = [
    ...flatten(userHooksRun ? user.events : {}, { sourceKind: "user", plugin: undefined }),
    ...flatten(settings ? readJson(settings)?.hooks : {}, { sourceKind: "project", plugin: undefined }),
    ...fromPlugins
  ]
  return hooks
    .filter((hook) => hook.enabled !== false)
    .map((hook) => ({
      ...hook,
      timeoutMs:
        hook.timeoutMs ?? (hook.type === "command" && hook.timeout ? hook.timeout * 1000 : (user.timeoutMs ?? 60_000)),
      maxBytes: user.maxOutputBytes ?? 32_768
    }))
}
