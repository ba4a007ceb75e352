import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { NotInitialised, RecordCorrupt } from "../../domain/errors/index.ts"
import { projectFile } from "../../domain/state-paths.ts"
import { Files, Project } from "../../services/index.ts"
import { surfaceRows } from "../harness/registry.ts"
import type { Edit } from "../project-files/edits.ts"

/** What `init` did, so that it can be undone to the byte. */
const Manifest = Schema.Struct({
  version: Schema.Literal(1),
  surfaces: Schema.Array(Schema.String),
  files: Schema.Record({
    key: Schema.String,
    value: Schema.Struct({ before: Schema.NullOr(Schema.String), after: Schema.String })
  })
})
export type Manifest = typeof Manifest.Type

export const manifestFile = (stateDir: string) => `${stateDir}/install.json`

export const readManifest = Effect.gen(function* () {
  const file = manifestFile((yield* Project).stateDir)
  const text = yield* (yield* Files).read(file)
  if (text === null) return { version: 1, surfaces: [], files: {} } satisfies Manifest as Manifest
  return yield* Either.mapLeft(jsonDecoder(Manifest)(text), (detail) => new RecordCorrupt({ file, detail }))
})

export const isInitialised = Effect.flatMap(Effect.all([Files, Project]), ([files, { stateDir }]) =>
  files.exists(projectFile(stateDir))
)

export const requireInitialised = (surface?: string) =>
  Effect.gen(function* () {
    const path = (yield* Project).root
    if (!(yield* isInitialised)) return yield* new NotInitialised({ path })
    if (surface === undefined || (yield* readManifest).surfaces.includes(surface)) return
    return yield* new NotInitialised({ path, harness: surface })
  })

/** The very bytes that were there before, unless the user has edited the file since. Then only spex's part goes. */
export const withoutEdit = (edit: Edit, { before, after }: Manifest["files"][string], current: string) =>
  current === after ? Either.right(before) : edit.remove(current)

/** The rows that `init` has set up here. */
export const installedRows = Effect.zipWith(surfaceRows, readManifest, (rows, { surfaces }) =>
  rows.filter(({ surface }) => surfaces.includes(surface.id))
)
