import { Effect, Either } from "effect"
import type { SpexError } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import { shortId } from "../domain/naming.ts"
import { idOf } from "./named-sessions.ts"
import { errorJson, type Outcome, shown } from "./run.ts"
import { oneLine } from "./text.ts"

/**
 * Does something to each named session in turn, once every name is known to be good. One that fails doesn't stop the
 * rest, and the first failure gives the exit code. With several names, the JSON is a list.
 */
export const forEachNamed = <A, R>(
  selectors: ReadonlyArray<string>,
  action: (id: SessionId) => Effect.Effect<A, SpexError, R>,
  text: (done: A) => string,
  notDone: string
) =>
  Effect.gen(function* () {
    const ids = [...new Set(yield* Effect.forEach(selectors, idOf))]
    if (selectors.length === 1 && ids[0] !== undefined) return shown(yield* action(ids[0]), text)
    const results = yield* Effect.forEach(ids, (id) =>
      Effect.either(Effect.mapError(action(id), (error) => ({ id, error })))
    )
    const line = Either.match({
      onLeft: ({ id, error }: { id: SessionId; error: SpexError }) =>
        `${shortId(id)} ${notDone}: ${oneLine(error.summary)}`,
      onRight: text
    })
    return {
      json: results.map(Either.getOrElse(({ id, error }) => ({ id, error: errorJson(error) }))),
      text: () => results.map(line).join("\n"),
      failure: results.find(Either.isLeft)?.left.error
    } satisfies Outcome
  })
