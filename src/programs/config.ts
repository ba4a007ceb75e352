import { Effect, Either, Schema } from "effect"
import {
  overlayConfig,
  PrivateConfig,
  type ProjectConfig,
  privateConfigFile,
  SharedConfig,
  sharedConfigFile
} from "../domain/config.ts"
import { firstIssue } from "../domain/decode.ts"
import { ConfigInvalid } from "../domain/errors/index.ts"
import { invalidAt, parseJson, valueAt } from "../formats/json-text.ts"
import { Files, Git, Notifier, Project } from "../services/index.ts"

/** Always from the main checkout: a worktree's copy is the worker's to write. */
const read = <A extends ProjectConfig, I>(name: string, schema: Schema.Schema<A, I>) =>
  Effect.gen(function* () {
    const file = `${(yield* Project).root}/${name}`
    const text = yield* (yield* Files).read(file)
    if (text === null || text.trim() === "") return null
    const json = yield* parseJson(file, text)
    if (name === sharedConfigFile && valueAt(json, ["notify"]) !== undefined) {
      return yield* invalidAt(json, ["notify"], `"notify" may be set only in ${privateConfigFile}`)
    }
    const decoded = Schema.decodeUnknownEither(schema, { onExcessProperty: "error" })(valueAt(json, []))
    return yield* Either.mapLeft(decoded, (error) => {
      const { path, detail } = firstIssue(error)
      return invalidAt(json, path, detail)
    })
  })

/** The user's own settings. A copy that came with the repository is not that. */
export const loadPrivateConfig = Effect.gen(function* () {
  const config: ProjectConfig | null = yield* read(privateConfigFile, PrivateConfig)
  if (config !== null && (yield* (yield* Git).isTracked(privateConfigFile))) {
    const file = `${(yield* Project).root}/${privateConfigFile}`
    return yield* new ConfigInvalid({ file, line: null, detail: "it is private, so git must not track it" })
  }
  return config ?? {}
})

export const loadConfig = Effect.zipWith(read(sharedConfigFile, SharedConfig), loadPrivateConfig, (shared, local) =>
  overlayConfig(shared ?? {}, local)
)

/** For a command that needs no configuration, and so must not fail for a broken one. The last pin then stands. */
export const refreshNotify = Effect.ignore(Effect.flatMap(loadPrivateConfig, (config) => pinNotify(config)))

export const pinNotify = ({ notify }: ProjectConfig) => Effect.flatMap(Notifier, ({ pin }) => pin(notify ?? null))
