import { Cause, Effect, Either } from "effect"
import { BadUsage, isSpexError } from "../../domain/errors/index.ts"
import { amend, note, together } from "../../domain/transition.ts"
import { HookPlane } from "../../services/index.ts"
import { change, now } from "../record.ts"
import { harnessNamed } from "../registry.ts"
import { type GateServices, gates } from "./gates.ts"
import { identify } from "./identify.ts"

export interface HookCall {
  readonly surface: string
  readonly payload: string
  /** The `SPEX_SESSION_ID` that the hook inherited, if any. */
  readonly launchedAs: string | null
}

const explain = (cause: Cause.Cause<unknown>) => {
  const error = Cause.squash(cause)
  return isSpexError(error) ? error.summary : String(error)
}

/** Runs one hook and gives what to print. It can't fail: a fault is recorded, and the agent goes on. */
export const handleHook = ({ surface, payload, launchedAs }: HookCall): Effect.Effect<string, never, GateServices> =>
  Effect.gen(function* () {
    const row = yield* harnessNamed(surface)
    const event = yield* Either.mapLeft(
      row.surface.parseHook(payload),
      (why) => new BadUsage({ detail: `The payload can't be read: ${why}` })
    )
    // A sub-agent's hooks carry its parent's id, but say nothing about the parent.
    const session = event.fromSubagent ? null : yield* identify(row, event, launchedAs)
    if (session === null) return ""

    const record = (detail: string, at: string) =>
      together(
        amend({ hookFailure: { event: event.name, detail, at } }),
        note("notice", `The ${event.name} hook failed: ${detail}`)
      )
    const reply = yield* Effect.catchAllCause(gates[event.name](session, event, row), (cause) =>
      Effect.flatMap(now, (at) => change(session.id, record(explain(cause), at))).pipe(
        Effect.as(null),
        Effect.orElse(() => Effect.failCause(cause))
      )
    )
    return row.surface.renderReply(event.name, reply)
  }).pipe(
    Effect.catchAllCause((cause) =>
      Effect.flatMap(Effect.all([HookPlane, now]), ([plane, at]) =>
        plane.logFailure(`${at} ${surface}: ${explain(cause)}`)
      ).pipe(Effect.as(""))
    )
  )
