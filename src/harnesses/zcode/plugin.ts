/** `zcode --prompt` runs no project hooks, so they come from one user-level plugin that all repositories share. */

import { Effect, Schema } from "effect"
import { HooksWouldNotRun } from "../../domain/errors/index.ts"
import { failed, fine } from "../../domain/finding.ts"
import { shellWord } from "../../domain/naming.ts"
import { Files, Installation, Project, type UserChange } from "../../services/index.ts"
import { readStored, storedText } from "../shared/stored.ts"
import { bindings, defaultCommand, surfaceId } from "./hooks.ts"
import { inspect, Undo, withoutPlugin, withPlugin } from "./user-config.ts"

/** The file that is kept for each repository that uses the plugin. */
const User = Schema.Struct({ version: Schema.Literal(1), command: Schema.Array(Schema.String) })

const places = Effect.map(Effect.all([Installation, Project]), ([{ home, userHome }, { stateDir }]) => {
  const folder = `${home}/zcode/plugin`
  // z-code loads only the first plugin of a name, so each SPEX_HOME needs a name of its own.
  const name = `spex-${[...home].reduce((hash, one) => (hash * 31 + one.charCodeAt(0)) >>> 0, 0).toString(36)}`
  const script = shellWord(`${home}/bin/hook`)
  const events = bindings.map(({ event, group }) => {
    const command = `set -- ${surfaceId} ${event}; [ ! -r ${script} ] || . ${script}`
    return [event, [{ ...group, hooks: [{ type: "command", command }] }]]
  })
  return {
    home,
    userHome,
    plugin: { name, folder },
    contents: [
      [`${folder}/.zcode-plugin/plugin.json`, storedText({ name, version: "1.0.0" })],
      [`${folder}/hooks/hooks.json`, storedText({ hooks: Object.fromEntries(events) })]
    ] as const,
    config: `${userHome}/.zcode/cli/config.json`,
    undo: `${home}/zcode/config-undo.json`,
    users: `${home}/zcode/users`,
    user: `${home}/zcode/users/${stateDir.split("/").at(-1)}.json`
  }
})

export const register = Effect.fn("register")(function* (command: ReadonlyArray<string>) {
  const [files, { plugin, contents, config, undo, user }] = yield* Effect.all([Files, places])
  const edit = yield* withPlugin(config, yield* files.read(config), plugin, yield* readStored(undo, Undo))
  const changes: Array<UserChange> = []

  yield* files.write(user, storedText({ version: 1, command }))
  const stale = yield* Effect.filter(contents, ([path, text]) => Effect.map(files.read(path), (now) => now !== text))
  for (const [path, text] of stale) yield* files.write(path, text)
  if (stale.length > 0) changes.push({ path: plugin.folder, reason: "is the z-code plugin that runs spex's hooks" })
  if (edit === null) return changes

  yield* files.write(undo, storedText(edit.undo))
  yield* files.write(config, edit.text)
  const held = edit.wouldWakeHooks
    ? ", and sets hooks.enabled to false, or the plugin would switch on your own hooks"
    : ""
  const reason = `registers a user-level plugin, as the public z-code doesn't read .zcode/settings.json${held}`
  return [...changes, { path: config, reason }]
})

/** The plugin stays for as long as another repository uses it. */
export const unregister = Effect.gen(function* () {
  const [files, { home, userHome, plugin, contents, config, undo, users, user }] = yield* Effect.all([Files, places])
  yield* files.remove(user, home)
  if (yield* files.exists(users)) return []

  const text = yield* files.read(config)
  const restored = text?.includes(JSON.stringify(plugin.folder))
    ? yield* withoutPlugin(config, text, plugin.folder, yield* readStored(undo, Undo))
    : text
  if (restored !== text) yield* restored === null ? files.remove(config, userHome) : files.write(config, restored)
  for (const path of [...contents.map(([path]) => path), undo]) yield* files.remove(path, home)
  return restored === text ? [] : [{ path: config, reason: "no longer lists spex's plugin" }]
})

/** Fails unless z-code would load the plugin as `init` wrote it. */
export const requirePlugin = Effect.gen(function* () {
  const [files, { plugin, contents, config }] = yield* Effect.all([Files, places])
  const { listed } = yield* inspect(config, yield* files.read(config), plugin)
  if (!listed) yield* new HooksWouldNotRun({ detail: `${config} doesn't list spex's plugin in plugins.dirs` })
  for (const [path, text] of contents) {
    if ((yield* files.read(path)) !== text) yield* new HooksWouldNotRun({ detail: `${path} is missing or changed` })
  }
})

export const diagnose = Effect.match(requirePlugin, {
  onFailure: (error) => [failed(`${surfaceId} plugin`, error, "init")],
  onSuccess: () => [fine(`${surfaceId} plugin`, "registered; z-code has no way to ask whether it is logged in")]
})

/** The user's command for z-code when this repository was set up. */
export const registeredCommand = Effect.flatMap(places, ({ user }) =>
  Effect.map(readStored(user, User), (found) => found?.command ?? defaultCommand)
)
