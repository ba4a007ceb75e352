/** What a driver reports goes through the same steps as what a hook does. */

import { Context, Effect } from "effect"
import { learn } from "../../domain/record/agent-facts.ts"
import { together } from "../../domain/record/transition.ts"
import {
  AgentReports,
  Files,
  Git,
  Harnesses,
  HookPlane,
  Locks,
  logFailureAs,
  Notifier,
  Processes,
  ProcessProbe,
  Project,
  SessionStore,
  SessionWork,
  Supervisor,
  Worktrees
} from "../../services/index.ts"
import { recordRequests } from "../records/requests.ts"
import { reportOutcome } from "../records/turn-outcome.ts"
import type { GateServices } from "./gates/gate.ts"

const handling = Effect.promise(() => import("./handle.ts"))

export const makeAgentReports = Effect.map(Effect.context<GateServices>(), (all) => {
  const services = Context.pick(
    ...([Files, Git, Harnesses, HookPlane, Locks, Notifier, Processes, ProcessProbe] as const),
    ...([Project, SessionStore, SessionWork, Supervisor, Worktrees] as const)
  )(all)
  const store = Context.get(all, SessionStore)
  return AgentReports.of({
    // None of these facts needs a person, or a supervisor that the command doesn't start anyway.
    learned: (id, ...facts) => Effect.map(store.update(id, together(...facts.map(learn))), ({ session }) => session),
    ended: (id, outcome) => Effect.provide(Effect.asVoid(reportOutcome(id, outcome)), services),
    waitsFor: (id, requests) =>
      Effect.flatMap(store.read(id), (session) => recordRequests(session, requests, "spex")).pipe(
        Effect.asVoid,
        Effect.provide(services)
      ),
    gate: (id, event) =>
      Effect.flatMap(handling, ({ gateOf }) => gateOf(id, event)).pipe(
        logFailureAs(`The ${event.name} gate`, null),
        Effect.provide(services)
      )
  })
})
