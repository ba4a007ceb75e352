/** The `stream-json` that a launched run has saved. It has no schema, so a line that doesn't fit is passed over. */
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { Session } from "../../domain/session.ts"
import { EventPlane } from "../../services/index.ts"
import { runFiles } from "./stored.ts"

const RunEvent = Schema.Struct({
  type: Schema.String,
  eventId: Schema.String,
  sessionId: Schema.String,
  timestamp: Schema.Number.pipe(Schema.between(0, 8.64e15)),
  payload: Schema.Record({ key: Schema.String, value: Schema.Unknown })
})
export type RunEvent = typeof RunEvent.Type

const decode = jsonDecoder(RunEvent)

/** Gives an effect that passes each of the run's own events that is new since its last call to `take`. */
export const openStream = ({ id, nativeId }: Session, take: (event: RunEvent) => void) =>
  Effect.gen(function* () {
    const next = yield* (yield* EventPlane).tail((yield* runFiles(id)).stream)
    // Sub-agents' events are mixed in, but none can come before the run's own first.
    let own = nativeId
    return Effect.gen(function* () {
      for (let lines = yield* next; lines !== null; lines = yield* next) {
        for (const event of lines.flatMap((line) => Either.getOrNull(decode(line)) ?? [])) {
          own ??= event.sessionId
          if (event.sessionId === own) take(event)
        }
      }
    })
  })

/** The text at a path into a payload, if that is what it holds. */
export const textAt = (value: unknown, ...path: ReadonlyArray<string>): string | null => {
  const found = path.reduce<unknown>((at, key) => (at instanceof Object ? Reflect.get(at, key) : null), value)
  return typeof found === "string" ? found : null
}
