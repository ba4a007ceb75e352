import { Effect, Either } from "effect"
import type { SpexError } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import { shortId } from "../domain/naming.ts"
import { idOf } from "./named-sessions.ts"
import type { Outcome } from "./run.ts"
import { errorJson, shown } from "./run.ts"
import { oneLine } from "./text.ts"

type Doing<A, R> = readonly [
  action: (id: SessionId) => Effect.Effect<A, SpexError, R>,
  text: (done: A) => string,
  notDone: string
]

/** Does something to each session in turn. One that fails doesn't stop the rest, and the first failure gives the exit code. */
export const forEachOf = <A, R>(ids: ReadonlyArray<SessionId>, ...[action, text, notDone]: Doing<A, R>) =>
  Effect.gen(function* () {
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

/** The same, once every name is known to be good. With one name, the JSON is no list. */
export const forEachNamed = <A, R>(selectors: ReadonlyArray<string>, ...doing: Doing<A, R>) =>
  Effect.gen(function* () {
    const [ids, [action, text]] = [[...new Set(yield* Effect.forEach(selectors, idOf))], doing]
    return selectors.length === 1 && ids[0] !== undefined
      ? shown(yield* action(ids[0]), text)
      : yield* forEachOf(ids, ...doing)
  })
