import { Effect } from "effect"
import { CalledOff, StoreFailed } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Session, SessionStep } from "../../domain/record/session.ts"
import { withFields } from "../../domain/record/session.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { callOffStep, endStep, hasStep } from "../../domain/record/steps.ts"
import { when } from "../../domain/record/transition.ts"
import { logFailure, logFailureAs, ProcessProbe, SessionStore } from "../../services/index.ts"
import { change } from "./change.ts"

/** Running a long step of spex's so that readers see it, and another command can call it off. */

export type StepOwner = Omit<SessionStep, "name">

export const stepOwner = (by: Actor) =>
  Effect.flatMap(ProcessProbe, ({ self }) => self).pipe(
    Effect.mapBoth({
      onSuccess: ({ identity }): StepOwner => ({ by, process: identity }),
      onFailure: ({ detail }) => new StoreFailed({ path: "a record", detail })
    })
  )

/** Takes the step out of the record as the scope ends. */
export const endStepWithScope = (id: SessionId, owner: StepOwner) =>
  Effect.addFinalizer(() =>
    Effect.catchTag(change(id, endStep(owner)), "UnknownSession", () => Effect.void).pipe(logFailure("Ending a step"))
  )

/** Interrupts the effect as soon as one of these sessions no longer has the owner's step. */
export const unlessCalledOff =
  (ids: ReadonlyArray<SessionId>, owner: StepOwner, step: SessionStep["name"]) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>) => {
    const calledOff = Effect.gen(function* () {
      const store = yield* SessionStore
      const changed = yield* store.changes
      while (true) {
        for (const sessionId of ids) {
          const isOn = yield* Effect.match(store.read(sessionId), {
            onSuccess: (session) => hasStep(session, owner),
            onFailure: ({ _tag }) => _tag !== "UnknownSession"
          })
          if (!isOn) return yield* new CalledOff({ sessionId, step })
        }
        yield* Effect.timeoutOption(changed, "5 seconds")
      }
    }).pipe(Effect.scoped)
    return Effect.raceFirst(effect, calledOff)
  }

/** Mostly there is no step, which is found out without taking the record's lock. A damaged record has none. */
export const callOff = (id: SessionId, only: (session: Session) => boolean = () => true) =>
  Effect.gen(function* () {
    const session = yield* Effect.orElseSucceed((yield* SessionStore).read(id), () => null)
    if (session?.state.step) yield* change(id, when(only, callOffStep))
  })

/** The record without a step whose process has died. */
export const withoutDeadStep = (session: Session) =>
  Effect.gen(function* () {
    const { step } = session.state
    if (step === null || (yield* (yield* ProcessProbe).verify(step.process)) !== "dead") return session
    const cleared = withFields(session, { state: { step: null } })
    return yield* change(session.id, endStep(step)).pipe(logFailureAs("Clearing a killed step", cleared))
  })
