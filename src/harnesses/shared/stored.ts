import { Effect, Either, type Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { RecordCorrupt } from "../../domain/errors/index.ts"
import { Files } from "../../services/index.ts"

export const storedText = (value: object) => `${JSON.stringify(value, null, 2)}\n`

/** Null when there is no such file. */
export const readStored = <A, I>(file: string, schema: Schema.Schema<A, I>) =>
  Effect.gen(function* () {
    const text = yield* (yield* Files).read(file)
    if (text === null) return null
    return yield* Either.mapLeft(jsonDecoder(schema)(text), (detail) => new RecordCorrupt({ file, detail }))
  })
