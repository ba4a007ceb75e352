import { Effect } from "effect"
import { type LauncherSettings, type ProjectConfig, sharedConfigFile } from "../domain/config.ts"
import { ConfigInvalid, UnknownLauncher } from "../domain/errors/index.ts"
import type { Launcher } from "../domain/session.ts"
import { type Harness, Harnesses } from "../services/index.ts"

const policies = ["model", "sandbox", "approval", "mode"] as const

export const launcherFor = (harness: Harness, name = harness.id, settings: LauncherSettings = {}): Launcher => ({
  name,
  harness: harness.id,
  command: [settings.command ?? harness.command].flat(),
  model: settings.model ?? null,
  sandbox: settings.sandbox ?? null,
  approval: settings.approval ?? null,
  mode: settings.mode ?? null
})

/** One launcher for each harness, and those that the configuration adds. */
export const listLaunchers = (config: ProjectConfig) =>
  Effect.gen(function* () {
    const { rows, defaultLauncher } = yield* Harnesses
    const configured = new Map(Object.entries(config.launchers ?? {}))
    const ids = rows.map(({ id }) => id)
    return yield* Effect.forEach(new Set([...ids, ...configured.keys()]), (name) => {
      const settings = configured.get(name) ?? {}
      const invalid = (detail: string) =>
        new ConfigInvalid({ file: sharedConfigFile, line: null, detail: `launcher "${name}" ${detail}` })
      const harness = rows.find(({ id }) => id === (settings.harness ?? name))
      if (harness === undefined) return invalid(`needs "harness" to be one of ${ids.join(", ")}`)
      const foreign = policies.find((policy) => policy in settings && !harness.settings.includes(policy))
      if (foreign !== undefined) return invalid(`sets "${foreign}", which ${harness.id} doesn't have`)
      return Effect.succeed({
        launcher: launcherFor(harness, name, settings),
        headless: harness.headless,
        isDefault: name === (config.defaultLauncher ?? defaultLauncher)
      })
    })
  })

export const resolveLauncher = (config: ProjectConfig, name: string | undefined) =>
  Effect.flatMap(listLaunchers(config), (all) => {
    const found = all.find(({ launcher, isDefault }) => (name === undefined ? isDefault : launcher.name === name))
    if (found !== undefined) return Effect.succeed(found.launcher)
    const known = all.map(({ launcher }) => launcher.name)
    return new UnknownLauncher({ launcher: name ?? config.defaultLauncher ?? "", known })
  })

/** The command for setting a surface up or checking it: the user's private choice if they made one, else the row's. */
export const commandFor = (row: Harness, privateConfig: ProjectConfig) =>
  Effect.map(Harnesses, ({ rows }) => {
    const sharing = rows.filter(({ surface }) => surface === row.surface).map(({ id }) => id)
    const chosen = Object.entries(privateConfig.launchers ?? {}).find(
      ([name, { harness = name, command }]) => command !== undefined && sharing.includes(harness)
    )
    return launcherFor(row, row.id, chosen?.[1]).command
  })
