import { Cause, Effect, Either } from "effect"
import { BadUsage, isSpexError } from "../../domain/errors/index.ts"
import type { HookEvent } from "../../domain/hook.ts"
import type { Session } from "../../domain/session.ts"
import { amend, note, together } from "../../domain/transition.ts"
import { HookPlane } from "../../services/index.ts"
import { change, now } from "../record.ts"
import { harnessNamed } from "../registry.ts"
import { isInitialised } from "../surface/manifest.ts"
import { type GateServices, gates, teach } from "./gates.ts"
import { identify, isReopening } from "./identify.ts"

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

/** Tool calls run side by side, so a repeat need not come straight after its original. */
const remembered = 16

/** A harness may run both the project's hooks file and the user's plugin. Only the first to arrive acts. */
const isFirstToSee = ({ id, origin }: Session, event: HookEvent) =>
  Effect.gen(function* () {
    const { occurrence } = event
    if (occurrence === null) return true
    // Someone is only looking at a launched run from another process.
    if (origin === "dispatched" && isReopening(event)) return false
    let first = false
    yield* change(id, (session, at) => {
      first = !session.occurrences.includes(occurrence)
      return first ? amend({ occurrences: [...session.occurrences, occurrence].slice(-remembered) })(session, at) : null
    })
    return first
  })

/** Runs one hook and gives what to print. It can't fail: a fault is recorded, and the agent goes on. */
export const handleHook = ({ surface, payload, launchedAs }: HookCall): Effect.Effect<string, never, GateServices> =>
  Effect.gen(function* () {
    const row = yield* harnessNamed(surface)
    const event = yield* Either.mapLeft(
      row.surface.parseHook(payload),
      (why) => new BadUsage({ detail: `The payload can't be read: ${why}` })
    )
    // A sub-agent's hooks carry its parent's id, but say nothing about the parent.
    if (event.fromSubagent) return ""
    const session = yield* identify(row, event, launchedAs)
    if (session === null) {
      return isReopening(event) && (yield* isInitialised) ? row.surface.renderReply(event.name, yield* teach(null)) : ""
    }
    if (!(yield* isFirstToSee(session, event))) return ""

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
