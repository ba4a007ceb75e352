import { Cause, Effect, Either } from "effect"
import { BadUsage, isSpexError } from "../../domain/errors/index.ts"
import type { HookEvent, HookReply } from "../../domain/hook.ts"
import type { SessionId } from "../../domain/ids.ts"
import { hookFailed, sawOccurrence } from "../../domain/record/gate-state.ts"
import type { Session } from "../../domain/record/session.ts"
import { type Harness, HookPlane, SessionStore, Supervisor } from "../../services/index.ts"
import { isInitialised } from "../config/manifest.ts"
import { driverIn, harnessOf, surfaceNamed } from "../harness/registry.ts"
import { change, now } from "../records/change.ts"
import { gates, subagentGates, teach } from "./gates/by-event.ts"
import type { Gate, GateServices } from "./gates/gate.ts"
import { identify, isReopening } from "./identify.ts"
import { answerProbe, probePayload } from "./probe.ts"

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

/** A harness may run both the project's hooks file and the user's plugin. Only the first to arrive acts. */
const isFirstToSee = ({ id, origin }: Session, event: HookEvent) =>
  Effect.gen(function* () {
    const { occurrence } = event
    if (occurrence === null) return true
    // Someone is only looking at a launched run from another process.
    if (origin === "dispatched" && isReopening(event)) return false
    let first = false
    yield* change(id, (session, at) => {
      first = !session.gates.occurrences.includes(occurrence)
      return first ? sawOccurrence(occurrence)(session, at) : null
    })
    return first
  })

const ownRow = (session: Session, fallback: Harness) => Effect.orElseSucceed(harnessOf(session), () => fallback)

/** A gate that fails is recorded on its session, and lets the agent go on. */
const runGate = (gate: Gate, session: Session, event: HookEvent, row: Harness) =>
  Effect.catchAllCause(gate(session, event, row), (cause) =>
    change(session.id, hookFailed(event.name, explain(cause))).pipe(
      Effect.as(null),
      Effect.orElse(() => Effect.failCause(cause))
    )
  )

/** A sub-agent's hooks carry its parent's id, but say nothing about the parent's own turn. */
const replyToSubagent = (surfaceRow: Harness, event: HookEvent) =>
  Effect.gen(function* () {
    const gate = subagentGates[event.name]
    const session = gate && (yield* (yield* SessionStore).findNative(event.nativeId))
    if (!gate || !session) return null
    const row = yield* ownRow(session, surfaceRow)
    // The gate runs only if the driver sees requests, or no reader could find out that the request has gone.
    return driverIn(row, session).capabilities.approvals ? yield* runGate(gate, session, event, row) : null
  })

const replyTo = (surfaceRow: Harness, event: HookEvent, launchedAs: string | null) =>
  Effect.gen(function* () {
    if (yield* surfaceRow.surface.isLeftToDriver?.(event) ?? Effect.succeed(false)) return null
    if (event.subagentId !== null) return yield* replyToSubagent(surfaceRow, event)
    if (event.name === "UserPromptSubmit" && event.text === probePayload) {
      return { kind: "block", text: yield* answerProbe } satisfies HookReply
    }
    const session = yield* identify(surfaceRow, event, launchedAs)
    if (session === null) return isReopening(event) && (yield* isInitialised) ? yield* teach(null) : null
    if (!(yield* isFirstToSee(session, event))) return null
    return yield* runGate(gates[event.name], session, event, yield* ownRow(session, surfaceRow))
  })

/** For an event that a driver passes on. Whatever the event says, it is about this session. */
export const gateOf = (id: SessionId, event: HookEvent) =>
  Effect.gen(function* () {
    const session = yield* (yield* SessionStore).read(id)
    if (!(yield* isFirstToSee(session, event))) return null
    const reply = yield* runGate(gates[event.name], session, event, yield* harnessOf(session))
    return yield* Effect.as((yield* Supervisor).revive, reply)
  })

export interface HookResult {
  /** What to print. */
  readonly reply: string
  /** The reason, if the action has to be refused by exit code too. */
  readonly refusal: string | null
}

/** Runs one hook. It can't fail: a fault is recorded, and the agent goes on. */
export const runHook = ({ surface, payload, launchedAs }: HookCall): Effect.Effect<HookResult, never, GateServices> =>
  Effect.gen(function* () {
    const row = yield* surfaceNamed(surface)
    const event = yield* Either.mapLeft(
      row.surface.parseHook(payload),
      (why) => new BadUsage({ detail: `The payload can't be read: ${why}` })
    )
    const reply = yield* replyTo(row, event, launchedAs)
    yield* (yield* Supervisor).revive
    const refuses = reply !== null && reply.kind !== "context" && row.surface.refusesByExitCode
    return { reply: row.surface.renderReply(event.name, reply), refusal: refuses ? reply.text : null }
  }).pipe(
    Effect.catchAllCause((cause) =>
      Effect.flatMap(Effect.all([HookPlane, now]), ([plane, at]) =>
        plane.logFailure(`${at} ${surface}: ${explain(cause)}`)
      ).pipe(Effect.as({ reply: "", refusal: null }))
    )
  )

/** Runs one hook and gives what to print. */
export const handleHook = (call: HookCall) => Effect.map(runHook(call), ({ reply }) => reply)
