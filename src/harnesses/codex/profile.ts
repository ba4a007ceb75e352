/**
 * A Codex profile is `<name>.config.toml` in Codex's home. Codex's server takes no profile, so each thread is given the
 * profile's settings.
 */
import { Effect, Predicate, Record } from "effect"
import { privateConfigFile, sharedConfigFile } from "../../domain/config.ts"
import { ConfigInvalid } from "../../domain/errors/index.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import { atMost } from "../../domain/shared-limits.ts"
import { parseToml } from "../../formats/toml.ts"
import { Files } from "../../services/index.ts"
import type { Connection } from "./client/contract.ts"

type Table = Readonly<Record<string, unknown>>

/** Codex's interface saves its own state under these keys of the active profile. They mean nothing to a session. */
const interfaceState = ["projects", "notice", "tui"]

const choosesModel =
  /^(model|review_model|model_(providers?|reasoning_\w+|verbosity|context_window|auto_compact_\w+)|plan_mode_reasoning_effort|service_tier|personality)$/

const tightest: Table = { sandbox_mode: "read-only", approval_policy: "untrusted" }

/** In a thread's settings, a relative path would start in the worktree, which is the worker's to write. */
const namesFile = /_file$|^model_catalog_json$/

const withFullPaths = (table: Table, home: string): Table =>
  Record.map(table, (value, key) => {
    if (Predicate.isRecord(value)) return withFullPaths(value, home)
    return namesFile.test(key) && typeof value === "string" && !/^[/~]/.test(value) ? `${home}/${value}` : value
  })

const changesHooks = ({ hooks, features }: Table) =>
  (Predicate.isRecord(hooks) && Object.keys(hooks).some((key) => key !== "state")) ||
  (Predicate.isRecord(features) && (features.hooks === false || features.codex_hooks === false))

/** The settings of the launcher's profile. It is read and checked afresh whenever a thread is loaded. */
export const readProfile = ({ home }: Connection, { name: launcher, settings: { profile } }: Launcher) =>
  Effect.gen(function* () {
    if (profile === undefined) return {} as Table
    const name = profile.replace(atMost(""), "")
    const file = `${home}/${name}.config.toml`
    const invalid = (detail: string) => new ConfigInvalid({ file, line: null, detail })
    const text = yield* (yield* Files).read(file)
    if (text === null)
      return yield* invalid(`launcher "${launcher}" uses the Codex profile "${name}", but there is no such file`)
    const all = yield* parseToml(file, text)
    if (changesHooks(all)) return yield* invalid("a session's profile can't add hooks or switch them off")
    const settings = Record.filter(all, (_, key) => key !== "hooks" && !interfaceState.includes(key))
    const loose = Object.keys(settings).find((key) => !choosesModel.test(key) && settings[key] !== tightest[key])
    if (name !== profile && loose !== undefined) {
      return yield* invalid(
        `it sets "${loose}", but a profile that ${sharedConfigFile} names may only choose the model and tighten limits. ` +
          `To use all of it, name it in ${privateConfigFile}`
      )
    }
    return withFullPaths(settings, home ?? "")
  })

/** Dotted keys, so that spex's own settings go beside the profile's in one table. Codex can't quote a dot in such a key. */
export const dotted = (table: Table, prefix = ""): Table =>
  Object.fromEntries(
    Object.entries(table).flatMap(([key, value]) =>
      Predicate.isRecord(value) && !Object.keys(value).some((inner) => inner.includes("."))
        ? Object.entries(dotted(value, `${prefix}${key}.`))
        : [[prefix + key, value]]
    )
  )

/** Pins the profile's model and effort where the launcher has none, so that the session shows them. */
export const withProfileModel = (launcher: Launcher, { model, model_reasoning_effort: effort }: Table): Launcher => ({
  ...launcher,
  settings: { ...Record.filter({ model, effort }, Predicate.isString), ...launcher.settings }
})
