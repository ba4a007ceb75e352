/** The repositories that the user has set up. `init` writes a `project.json` for each, so no list is kept beside those. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import { RecordCorrupt } from "../domain/errors/index.ts"
import { projectFile } from "../domain/state-paths.ts"
import { listFolder, onFile, readText } from "./node/disk.ts"

const decodeRepository = jsonDecoder(
  Schema.Struct({ version: Schema.Literal(1), root: Schema.String, commonDir: Schema.String })
)

export const stateFolders = (home: string) =>
  listFolder(join(home, "projects")).map((key) => join(home, "projects", key))

/** A repository that was deleted or moved with no session open has left nothing that the user needs to hear of. */
export const isForgotten = (stateDir: string, root: string) =>
  onFile(stateDir, () => !fs.existsSync(root) && listFolder(join(stateDir, "sessions")).length === 0)

/** The repository whose state this folder holds. */
export const readRepository = (stateDir: string) => {
  const file = projectFile(stateDir)
  return Effect.flatMap(
    onFile(file, () => readText(file)),
    (text) => Either.mapLeft(decodeRepository(text ?? ""), (detail) => new RecordCorrupt({ file, detail }))
  )
}
