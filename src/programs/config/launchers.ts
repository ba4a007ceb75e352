import { Effect, Either, Schema } from "effect"
import type { LauncherEntry } from "../../domain/config.ts"
import { type ProjectConfig, privateConfigFile, sharedConfigFile } from "../../domain/config.ts"
import { type ConfigInvalid, UnknownLauncher } from "../../domain/errors/index.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import { atMost, firstLoosening } from "../../domain/shared-limits.ts"
import { invalidAt } from "../../formats/json-text.ts"
import { type Harness, Harnesses, logFailureAs, Processes } from "../../services/index.ts"
import type { ConfigFile, LoadedConfig } from "./load.ts"
import { readManifest } from "./manifest.ts"

/** The settings in an entry that belong to its harness. */
const ownSettings = ({ harness: _, command: __, ...settings }: LauncherEntry) =>
  Object.entries(settings).flatMap(([name, value]) => (typeof value === "string" ? [[name, value] as const] : []))

export const launcherFor = (harness: Harness, name = harness.id, entry: LauncherEntry = {}): Launcher => ({
  name,
  harness: harness.id,
  command: [entry.command ?? harness.command].flat(),
  settings: Object.fromEntries(ownSettings(entry))
})

/** Why a harness can't take a setting with this value, or null if it can. */
export const settingProblem = (harness: Harness, name: string, value: string) => {
  const schema = harness.settings[name]?.schema
  if (schema === undefined) return `sets "${name}", which ${harness.id} doesn't have`
  return Schema.is(schema)(value) ? null : `sets "${name}" to "${value}", which ${harness.id} doesn't take`
}

const settingsIn = (file: ConfigFile | null, name: string) =>
  new Map(Object.entries(file?.settings.launchers ?? {})).get(name)

/**
 * Checks and builds a configured launcher. `last` is the private file if that names the launcher, and else the shared
 * one. An error gives the line at fault.
 */
const configured = (name: string, last: ConfigFile, { files, launchers }: LoadedConfig, rows: ReadonlyArray<Harness>) =>
  Either.gen(function* () {
    const [settings = {}, shared = {}, local = {}] = [
      launchers?.[name],
      settingsIn(files.shared, name),
      settingsIn(files.local, name)
    ]
    const invalid = (file: ConfigFile | null, path: ReadonlyArray<string | number>, detail: string) =>
      Either.left(invalidAt((file ?? last).json, ["launchers", name, ...path], `launcher "${name}" ${detail}`))
    const setter = (key: string) => (key in local ? files.local : key in shared ? files.shared : null)

    const harness = rows.find(({ id }) => id === (settings.harness ?? name))
    if (harness === undefined) {
      const ids = rows.map(({ id }) => id).join(", ")
      return yield* invalid(setter("harness"), ["harness"], `needs "harness" to be one of ${ids}`)
    }
    for (const [foreign, value] of ownSettings(settings)) {
      const problem = settingProblem(harness, foreign, value)
      if (problem === null) continue
      const switched = !(foreign in local) && harness.id === local.harness && harness.id !== (shared.harness ?? name)
      const key = switched ? "harness" : foreign
      return yield* invalid(setter(key), [key], problem)
    }
    const loosening = firstLoosening(shared, harness.sharedLimits)
    if (loosening !== null) {
      const rule = `${sharedConfigFile} may only tighten a worker's sandbox and approvals`
      const step = `To keep this setting, move it to ${privateConfigFile}`
      return yield* invalid(files.shared, loosening.path, `${loosening.what}, but ${rule}. ${step}`)
    }

    const capped = ownSettings(shared).map(([key, value]) => [
      key,
      harness.sharedLimits.references?.includes(key)
        ? atMost(value)
        : (harness.sharedLimits.policies[key]?.[value] ?? value)
    ])
    const launcher = launcherFor(harness, name, { ...settings, ...Object.fromEntries(capped), ...local })
    return { launcher, headless: harness.headless }
  })

/** The registry's own default if its agent is set up here, and otherwise the first row whose agent is. */
const usualLauncher = Effect.gen(function* () {
  const { rows, defaultLauncher } = yield* Harnesses
  const { surfaces } = yield* logFailureAs("Reading which agents are set up", { surfaces: [] })(readManifest)
  const ready = rows.filter(({ surface }) => surfaces.some((id) => id === surface.id))
  return (ready.find(({ id }) => id === defaultLauncher) ?? ready[0])?.id ?? defaultLauncher
})

/** One launcher for each harness, and those that the configuration adds. */
export const listLaunchers = (config: LoadedConfig) =>
  Effect.gen(function* () {
    const { rows } = yield* Harnesses
    const usual = config.defaultLauncher ?? (yield* usualLauncher)
    const all = new Map(rows.map((row) => [row.id, { launcher: launcherFor(row), headless: row.headless }]))
    for (const name of Object.keys(config.launchers ?? {})) {
      const last = [config.files.local, config.files.shared].find((file) => settingsIn(file, name))
      if (last) all.set(name, yield* configured(name, last, config, rows))
    }
    return [...all].map(([name, one]) => ({ ...one, isDefault: name === usual }))
  })

export const resolveLauncher = (config: LoadedConfig, name: string | undefined) =>
  Effect.flatMap(listLaunchers(config), (all): Effect.Effect<Launcher, ConfigInvalid | UnknownLauncher> => {
    const found = all.find(({ launcher, isDefault }) => (name === undefined ? isDefault : launcher.name === name))
    if (found !== undefined) return Effect.succeed(found.launcher)
    const known = all.map(({ launcher }) => launcher.name)
    const file = [config.files.local, config.files.shared].find((one) => one?.settings.defaultLauncher !== undefined)
    if (name !== undefined || !file) return new UnknownLauncher({ launcher: name ?? "", known })
    return invalidAt(file.json, ["defaultLauncher"], `"defaultLauncher" must be one of ${known.join(", ")}`)
  })

/** A launcher that the supervisor can start later, whatever its own `PATH` is. */
export const launcherForLater = (config: LoadedConfig, name: string | undefined) =>
  Effect.gen(function* () {
    const launcher = yield* resolveLauncher(config, name)
    return { ...launcher, command: yield* (yield* Processes).resolve(launcher.command) }
  })

/** The command for setting a surface up or checking it: the user's private choice if they made one, else the row's. */
export const commandFor = (row: Harness, own: ProjectConfig) =>
  Effect.map(Harnesses, ({ rows }) => {
    const sharing = rows.filter(({ surface }) => surface === row.surface).map(({ id }) => id)
    const chosen = Object.entries(own.launchers ?? {}).find(
      ([name, { harness = name, command }]) => command !== undefined && sharing.includes(harness)
    )
    return launcherFor(row, row.id, chosen?.[1]).command
  })
