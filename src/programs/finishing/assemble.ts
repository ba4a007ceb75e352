import { Effect } from "effect"
import { shortId } from "../../domain/naming.ts"
import { obstaclesTo, refusalFor } from "../../domain/obstacles.ts"
import { finishedAs, sessionsAhead } from "../../domain/record/finishing.ts"
import type { Pinned } from "../../domain/record/instructions.ts"
import type { Hold } from "../../domain/record/landing-state.ts"
import type { Session } from "../../domain/record/session.ts"
import { longestTrain } from "../../domain/train.ts"
import type { Plan, Preview } from "../../services/index.ts"
import { Landing, logFailure, logFailureAs, SessionStore } from "../../services/index.ts"
import { withLandings } from "../landed/record.ts"
import { isForTheWorker, queueSendBack } from "../landing/send-back.ts"
import { planFor, recordAlreadyLanded } from "../landing/steps/plan.ts"
import { headToLand } from "../landing/steps/ready.ts"
import { baseResultAt } from "../records/base-results.ts"
import { notify } from "../records/change.ts"
import { guardedFilesIn } from "./guarded-files.ts"
import { gitWithin, isStillDue, settle, troubleOf } from "./outcomes.ts"

/** Merging the work that waits, in order, into one train. Nothing moves yet. */

export interface Car extends Plan {
  readonly session: Session
  /** The files that the session's work changes. */
  readonly paths: ReadonlyArray<string>
  /** It began from commits that the user has since rewritten or dropped. */
  readonly leavesOutInherited: boolean
  /** Work with any is checked by itself, and doesn't land. */
  readonly holds: ReadonlyArray<Hold>
}

export const landsByItself = ({ session, holds }: Car) => session.instructions.finish === "land" && holds.length === 0

const pathsIn = ({ files }: Preview) =>
  files.flatMap(({ path, oldPath }) => (oldPath === null ? [path] : [oldPath, path]))

/** Gives the session's car, on top of `cars`. Null if it has been dealt with, or has to wait for another train. */
const carFor = (taken: Session, cars: ReadonlyArray<Car>) =>
  Effect.gen(function* () {
    const [store, landing] = yield* Effect.all([SessionStore, Landing])
    // The user may have merged it by hand.
    const session = yield* withLandings(taken.id)
    if (!isStillDue(taken)(session)) return null
    const [head, { finish }, last] = [yield* headToLand(session, undefined), session.instructions, cars.at(-1)]
    const scope = { into: null, withInherited: false, ...(last && { onto: last.commit }) }
    const preview = yield* landing.preview(session, head, scope)
    const paths = pathsIn(preview)

    const ahead = finish === "land" ? sessionsAhead(session, paths, (yield* store.list).sessions) : []
    const away = ahead.filter(({ id }) => !cars.some(({ sessionId }) => sessionId === id)).map(({ id }) => id)
    if (away.length > 0) return yield* Effect.as(settle(session, finishedAs({ kind: "behind", sessions: away })), null)

    const merging = { ...preview, isRemote: preview.isRemote && finish === "land" }
    const [obstacle] = obstaclesTo({ merging, settlesInherited: preview.inheritedWereDropped })
    const refusal = obstacle && refusalFor(obstacle, session)
    // It may be a car ahead that is in the way, which has yet to pass its check.
    if (refusal && last) return null
    if (isForTheWorker(refusal)) {
      return yield* Effect.as(settle(session, yield* queueSendBack(session, refusal, { ...scope, head, paths })), null)
    }
    if (refusal) return yield* Effect.fail(refusal)

    const guarded = finish === "verify" ? [] : yield* guardedFilesIn(paths)
    const holds: ReadonlyArray<Hold> = guarded.length === 0 ? [] : [{ kind: "unconfined", paths: guarded }]
    if (last && holds.length > 0) return null
    const car: Car = {
      ...(yield* planFor(session, preview, {})),
      session,
      paths,
      holds,
      leavesOutInherited: preview.inheritedWereDropped
    }
    if (car.commit === car.onto) {
      if (last === undefined) yield* Effect.zipRight(recordAlreadyLanded(session, car, "spex"), tellLanded([car]))
      return null
    }
    // The move looks at the user's checkout again. Looking here too keeps one car's trouble from the others.
    if (landsByItself(car)) yield* landing.requireClear(car)
    return car
  })

export const tellLanded = (cars: ReadonlyArray<Car>) =>
  Effect.flatMap(SessionStore, (store) =>
    Effect.forEach(cars, ({ sessionId }) => Effect.flatMap(store.read(sessionId), notify))
  ).pipe(logFailure("Telling of a landing"))

const goesWith = (first: Session) => (other: Session) =>
  other.base === first.base &&
  other.instructions.finish === "land" &&
  JSON.stringify(other.instructions.pinned) === JSON.stringify(first.instructions.pinned)

/** The first of `ready`, with as much of the rest as can be checked and landed together with it. */
export const assemble = (first: Session, rest: ReadonlyArray<Session>, commands: Pinned) =>
  Effect.gen(function* () {
    const cars: Array<Car> = []
    for (const session of [first, ...(first.instructions.finish === "land" ? rest.filter(goesWith(first)) : [])]) {
      const car = yield* carFor(session, cars).pipe(
        gitWithin(commands, "merge"),
        troubleOf(session),
        // Such as a turn that has not ended after all. It is looked at again for the next train.
        logFailureAs(`Merging the work of ${shortId(session.id)}`, null)
      )
      if (car === null) continue
      // On a base that fails, only work that mends it can pass, and halving would not find that.
      const isAlone = !landsByItself(car) || Boolean((yield* baseResultAt(car.onto, commands))?.failure)
      if (cars.push(car) === longestTrain || isAlone) break
    }
    return cars
  })
