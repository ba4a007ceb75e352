/** The `stream-json` that a launched run has saved. It has no schema, so a line that doesn't fit is passed over. */
import { Effect, Either, Schema, Stream } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { Session } from "../../domain/record/session.ts"
import { Files } from "../../services/index.ts"
import { runFiles } from "./run-files.ts"

const RunEvent = Schema.Struct({
  type: Schema.String,
  eventId: Schema.String,
  sessionId: Schema.String,
  timestamp: Schema.Number.pipe(Schema.between(0, 8.64e15)),
  payload: Schema.Record({ key: Schema.String, value: Schema.Unknown })
})
export type RunEvent = typeof RunEvent.Type

const decode = jsonDecoder(RunEvent)

/** The run's own events. With `follow`, it goes on with each new one. */
export const runEvents = ({ id, agent: { nativeId } }: Session, follow = false) =>
  Stream.unwrap(
    Effect.gen(function* () {
      const lines = yield* (yield* Files).lines((yield* runFiles(id)).stream, follow)
      // Sub-agents' events are mixed in, but none can come before the run's own first.
      let own = nativeId
      return lines.pipe(
        Stream.filterMap((line) => Either.getRight(decode(line))),
        Stream.filter(({ sessionId }) => {
          own ??= sessionId
          return sessionId === own
        })
      )
    })
  )

/** The text at a path into a payload, if that is what it holds. */
export const textAt = (value: unknown, ...path: ReadonlyArray<string>): string | null => {
  const found = path.reduce<unknown>((at, key) => (at instanceof Object ? Reflect.get(at, key) : null), value)
  return typeof found === "string" ? found : null
}
