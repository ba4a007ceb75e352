import { Effect, Either, Schema } from "effect"
import type { Settings } from "../../domain/config.ts"
import {
  overlayConfig,
  type ProjectConfig,
  pinnedFrom,
  privateConfig,
  privateConfigFile,
  privateOnly,
  sharedConfig,
  sharedConfigFile
} from "../../domain/config.ts"
import { firstIssue } from "../../domain/decode.ts"
import { ConfigInvalid } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { normalisePattern, whyUnusable } from "../../formats/code-pattern.ts"
import { invalidAt, type JsonText, parseJson, valueAt } from "../../formats/json-text.ts"
import { Files, Git, Harnesses, Project } from "../../services/index.ts"

/** One file's settings, with its text so that an error can name a line. */
export interface ConfigFile {
  readonly settings: ProjectConfig
  readonly json: JsonText
}

/** The settings in force, and the files that they came from. */
export interface LoadedConfig extends ProjectConfig {
  readonly files: { readonly shared: ConfigFile | null; readonly local: ConfigFile | null }
}

/** Always from the main checkout: a worktree's copy is the worker's to write. */
const read = <A extends ProjectConfig, I>(
  name: string,
  schemaFor: (harnesses: ReadonlyArray<Settings>) => Schema.Schema<A, I>
) =>
  Effect.gen(function* () {
    const file = `${(yield* Project).root}/${name}`
    const text = yield* (yield* Files).read(file)
    if (text === null || text.trim() === "") return null
    const json = yield* parseJson(file, text)
    for (const [key, reason] of name === sharedConfigFile ? Object.entries(privateOnly) : []) {
      if (valueAt(json, [key]) === undefined) continue
      return yield* invalidAt(json, [key], `"${key}" may be set only in ${privateConfigFile}, because ${reason}`)
    }
    const schema = schemaFor((yield* Harnesses).rows.map(({ settings }) => settings))
    const decoded = Schema.decodeUnknownEither(schema, { onExcessProperty: "error" })(valueAt(json, []))
    const settings = yield* Either.mapLeft(decoded, (error) => {
      const { path, detail } = firstIssue(error)
      return invalidAt(json, path, detail)
    })
    for (const key of ["protect", "tests"] as const) {
      for (const [index, glob] of (settings[key] ?? []).entries()) {
        const problem = whyUnusable(normalisePattern(glob))
        if (problem !== null) return yield* invalidAt(json, [key, index], `"${glob}" in "${key}" ${problem}`)
      }
    }
    return { settings, json } satisfies ConfigFile
  })

/** A copy that came with the repository is not the user's own. */
const readPrivate = Effect.gen(function* () {
  const local = yield* read(privateConfigFile, privateConfig)
  if (local !== null && (yield* (yield* Git).isTracked(privateConfigFile))) {
    const { file } = local.json
    return yield* new ConfigInvalid({ file, line: null, detail: "it is private, so git must not track it" })
  }
  return local
})

/** The user's own settings. */
export const loadPrivateConfig = Effect.map(readPrivate, (local): ProjectConfig => local?.settings ?? {})

export const loadConfig = Effect.zipWith(
  read(sharedConfigFile, sharedConfig),
  readPrivate,
  (shared, local): LoadedConfig => ({
    ...overlayConfig(shared?.settings ?? {}, local?.settings ?? {}),
    files: { shared, local }
  })
)

/** The commands that a person's own command runs: today's. */
const currentCommands = Effect.map(loadConfig, pinnedFrom)

/** With nobody watching, they are those that were pinned. A session of 0.1.0 has none. */
export const commandsFor = ({ instructions: { pinned } }: Session, by: Actor) =>
  by === "spex" && pinned !== null ? Effect.succeed(pinned) : currentCommands
