import { Effect } from "effect"
import { inTurn, isWaiting, needsSupervisor } from "../../domain/record/pending-work.ts"
import { sessionsAwaitedBy } from "../../domain/record/phase.ts"
import type { Session } from "../../domain/record/session.ts"
import { hasTurnSinceCheck, type ServerHealth, viewOf } from "../../domain/record/view.ts"
import type { LandingStanding } from "../../domain/work.ts"
import { notLanded } from "../../domain/work.ts"
import { logFailureAs, SessionStore, SessionWork, Supervisor } from "../../services/index.ts"
import { driverOf, livenessOf } from "../harness/registry.ts"
import { queuePause } from "./queue-files.ts"

/** A record keeps its last landing, which a later merge builds on. Only git can say how that stands now. */
export const landingStatesOf = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const landed = sessions.filter((session) => session.landing.landed !== null)
    const states =
      landed.length === 0
        ? []
        : yield* (yield* SessionWork).landingStates(landed).pipe(logFailureAs("Checking what has landed", []))
    const bySession = new Map(landed.map((session, index) => [session, states[index] ?? notLanded]))
    return (session: Session): LandingStanding => {
      const state = bySession.get(session) ?? notLanded
      return inTurn(session) ? { ...state, isAll: false } : state
    }
  })

type StateOf = Effect.Effect.Success<ReturnType<typeof landingStatesOf>>

/** The titles of the sessions that these wait for. */
const titlesAwaitedBy = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const [store, titles] = [yield* SessionStore, new Map(sessions.map(({ id, title }) => [id, title]))]
    for (const id of new Set(sessions.flatMap(sessionsAwaitedBy))) {
      if (!titles.has(id))
        titles.set(id, yield* Effect.match(store.read(id), { onSuccess: ({ title }) => title, onFailure: () => "" }))
    }
    return titles
  })

const headsSinceCheck = (all: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const sessions = all.filter(hasTurnSinceCheck)
    const heads =
      sessions.length === 0
        ? []
        : yield* (yield* SessionWork).heads(sessions).pipe(logFailureAs("Reading branches", []))
    return new Map(sessions.map(({ id }, index) => [id, heads[index]]))
  })

/** Finds out once what all of these sessions' views need. A command that is about to start a supervisor leaves `isHalted` out. */
const viewerOf = (sessions: ReadonlyArray<Session>, isHalted = false, known?: StateOf) =>
  Effect.map(
    Effect.all([
      known ? Effect.succeed(known) : landingStatesOf(sessions),
      titlesAwaitedBy(sessions),
      headsSinceCheck(sessions),
      sessions.some(isWaiting) ? queuePause.read : Effect.succeed(null)
    ]),
    ([stateOf, titles, heads, pause]) =>
      (session: Session, server: ServerHealth) =>
        Effect.map(livenessOf(session), (liveness) =>
          viewOf(session, {
            liveness,
            server,
            landing: stateOf(session),
            head: heads.get(session.id),
            titles,
            pause: pause?.reason ?? null,
            isHalted
          })
        )
  )

/** Records as the user sees them. */
export const viewsOf = (
  sessions: ReadonlyArray<Session>,
  serverOf: (session: Session) => ServerHealth,
  stateOf?: StateOf
) =>
  Effect.gen(function* () {
    const isHalted = sessions.some(needsSupervisor) && (yield* (yield* Supervisor).isHalted)
    const viewer = yield* viewerOf(sessions, isHalted, stateOf)
    return yield* Effect.forEach(sessions, (session) => viewer(session, serverOf(session)))
  })

export const view = (session: Session, server: ServerHealth) =>
  Effect.flatMap(viewerOf([session]), (viewer) => viewer(session, server))

/** The view of a record that a command has just written, and so needs no reconciling. */
export const freshView = (session: Session) =>
  Effect.flatMap(driverOf(session), ({ server }) =>
    view(session, server !== null && !session.state.stopped ? "up" : null)
  )
