/** Deadlines that don't run while the machine sleeps. On some systems a timer does, so time is counted in short waits. */

import { Effect } from "effect"

const tickMs = 5000

export const sleepAwake = (millis: number) =>
  Effect.gen(function* () {
    for (let left = millis; left > 0; left -= tickMs) yield* Effect.sleep(Math.min(left, tickMs))
  })

/** Interrupts the effect once it has run for this long, and goes on with `otherwise`. */
export const withinMinutes =
  <B, E2>(minutes: number, otherwise: () => Effect.Effect<B, E2>) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A | B, E | E2, R> =>
    Effect.raceFirst(effect, Effect.interruptible(Effect.flatMap(sleepAwake(minutes * 60_000), otherwise)))
