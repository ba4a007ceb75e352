/** Steps for any driver whose sessions each run as a process of their own. */
import { Effect } from "effect"
import type { SessionId } from "../domain/ids.ts"
import type { Liveness, Session } from "../domain/record/session.ts"
import type { TurnOutcome } from "../domain/turn-outcome.ts"
import type { Capabilities, SessionDriver } from "./driver.ts"
import type { AskError } from "./driver-errors.ts"
import type { Step } from "./driver-step.ts"
import { ProcessProbe } from "./process-probe.ts"
import type { TurnState } from "./turn-state.ts"

const livenessOf = { alive: "online", dead: "offline", unproven: "unknown" } as const

/** Online exactly while the session's own process is proven to run. */
export const processLiveness = ({
  agent: { process },
  state: { stopped }
}: Session): Effect.Effect<Liveness, never, ProcessProbe> => {
  if (stopped) return Effect.succeed("offline")
  if (process === null) return Effect.succeed("unknown")
  return Effect.flatMap(ProcessProbe, (probe) => Effect.map(probe.verify(process), (verdict) => livenessOf[verdict]))
}

/** What spex can do with an agent that it knows only by its hooks. */
export const hooksAlone: Capabilities = {
  ...{ messages: false, steers: false, images: false, approvals: false, leavesSandbox: false },
  ...{ givesContract: false, tracksProcess: false }
}

export const neverBegan: TurnOutcome = {
  kind: "failed",
  detail: "The launch was cut short before the agent began.",
  cause: { kind: "launchKilled", resetAt: null }
}

export const interrupted: TurnOutcome = { kind: "interrupted", detail: "The turn was interrupted." }

export const asRecorded: TurnState = { _tag: "AsRecorded" }

export const endedAs = (outcome: TurnOutcome): TurnState => ({ _tag: "Ended", outcome })

/** Pairs a session's id with the state of its turn, so that one session's failure is no other's. */
export const stateEntry = <R>({ id }: Session, state: Effect.Effect<TurnState, AskError, R>) =>
  Effect.match(state, {
    onSuccess: (found): readonly [SessionId, TurnState] => [id, found],
    onFailure: (error): readonly [SessionId, TurnState] => [id, { _tag: "Unreadable", error }]
  })

/** An `inspect` for sessions that share no server. */
export const inspectEach =
  (stateOf: (session: Session) => Step<TurnState, AskError>): SessionDriver["inspect"] =>
  (sessions) =>
    Effect.forEach(sessions, (session) => stateEntry(session, stateOf(session)), { concurrency: 16 }).pipe(
      Effect.map((entries) => ({ turns: new Map(entries), server: null }))
    )
