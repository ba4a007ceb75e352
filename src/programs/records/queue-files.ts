/** What the supervisor keeps for the whole project. Everything about one session is in its record. */

import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { RetryPolicy } from "../../domain/record/instructions.ts"
import { Launcher } from "../../domain/record/launcher.ts"
import { queueFolder } from "../../domain/state-paths.ts"
import { Files, logFailureAs, Project } from "../../services/index.ts"

const pathOf = (name: string) => Effect.map(Project, ({ stateDir }) => `${queueFolder(stateDir)}/${name}`)

/** A file that holds one value, and is absent while that is null. */
export const storedValue = <A extends object, I>(name: string, schema: Schema.Schema<A, I>) => {
  const decode = jsonDecoder(Schema.Struct({ version: Schema.Literal(1), value: schema }))
  const text = Effect.flatMap(Effect.all([Files, pathOf(name)]), ([files, path]) => files.read(path))
  return {
    read: text.pipe(
      Effect.map((stored) => (stored === null ? null : (Either.getOrNull(decode(stored))?.value ?? null))),
      logFailureAs(`Reading the queue's ${name}`, null)
    ),
    /** Says whether the write changed the file. */
    write: (value: A | null) =>
      Effect.gen(function* () {
        const [files, path] = yield* Effect.all([Files, pathOf(name)])
        const wanted = value && `${JSON.stringify({ version: 1, value })}\n`
        if ((yield* text) === wanted) return false
        yield* wanted === null ? files.remove(path, path) : files.write(path, wanted)
        return true
      })
  }
}

/** `maxActive` and `retry`, as the configuration stood when the user last asked for work. */
export const queueSettings = storedValue(
  "settings.json",
  Schema.Struct({
    maxActive: Schema.NullOr(Schema.Number),
    retry: Schema.NullOr(RetryPolicy),
    fallback: Schema.optional(Launcher)
  })
)

export const queuePause = storedValue("pause.json", Schema.Struct({ reason: Schema.String }))

const unreviewedFile = pathOf("landed-unreviewed")

/** Records that work has landed unreviewed. From then on, an agent may have written the repository's own scripts. */
export const recordLandedUnreviewed = Effect.flatMap(Effect.all([Files, unreviewedFile]), ([files, path]) =>
  files.write(path, "")
)

export const hasLandedUnreviewed = Effect.flatMap(Effect.all([Files, unreviewedFile]), ([files, path]) =>
  files.exists(path)
)
