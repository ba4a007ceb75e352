import { Context, Effect, Predicate } from "effect"

/** Takes the failures that a program goes on without. The live one is the log that `doctor` reads. */
export class FailureLog extends Context.Reference<FailureLog>()("spex/FailureLog", {
  defaultValue: () => ({ record: (_line: string): Effect.Effect<void> => Effect.void })
}) {}

const describe = (error: unknown) => String(Predicate.hasProperty(error, "summary") ? error.summary : error)

/** Logs a failure, as what went wrong in `doing`, and goes on with `fallback`. */
export const logFailureAs =
  <const B>(doing: string, fallback: B) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A | B, never, R> =>
    Effect.catchAll(effect, (error) =>
      Effect.flatMap(FailureLog, ({ record }) => Effect.as(record(`${doing} failed: ${describe(error)}`), fallback))
    )

/** The one way to ignore a failure. */
export const logFailure =
  (doing: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.asVoid(logFailureAs(doing, undefined)(effect))
