import { Context, Effect } from "effect"
import type { AgentRequest } from "../domain/approval.ts"
import type { HookEvent, HookReply } from "../domain/hook.ts"
import type { SessionId } from "../domain/ids.ts"
import type { AgentFact } from "../domain/record/agent-facts.ts"
import type { Session } from "../domain/record/session.ts"
import type { TurnOutcome } from "../domain/turn-outcome.ts"
import type { ReadError } from "./session-store.ts"

/** How a driver says what it has found out. It never writes a record itself. */
export class AgentReports extends Context.Tag("spex/AgentReports")<
  AgentReports,
  {
    /** Gives the record as it then stands. */
    readonly learned: (id: SessionId, ...facts: ReadonlyArray<AgentFact>) => Effect.Effect<Session, ReadError>
    /** For an end that no hook reports. Only a record that is in a turn, and has no declaration, takes the outcome. */
    readonly ended: (id: SessionId, outcome: TurnOutcome) => Effect.Effect<void, ReadError>
    readonly waitsFor: (id: SessionId, requests: ReadonlyArray<AgentRequest>) => Effect.Effect<void, ReadError>
    /** Runs the session's gate for an event, for an agent that has no hooks or whose hooks can't reach the store. */
    readonly gate: (id: SessionId, event: HookEvent) => Effect.Effect<HookReply>
  }
>() {}

export const tellRecord = (id: SessionId, ...facts: ReadonlyArray<AgentFact>) =>
  Effect.flatMap(AgentReports, ({ learned }) => learned(id, ...facts))

export const tellEnded = (id: SessionId, outcome: TurnOutcome) =>
  Effect.flatMap(AgentReports, ({ ended }) => ended(id, outcome))
