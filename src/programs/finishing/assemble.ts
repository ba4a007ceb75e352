import { Effect } from "effect"
import type { Hold } from "../../domain/holds/hold.ts"
import { holdsBySource, reviewerCanClear } from "../../domain/holds/hold.ts"
import { shortId } from "../../domain/naming.ts"
import { obstaclesTo, refusalFor } from "../../domain/obstacles.ts"
import { finishedAs, sessionsAhead } from "../../domain/record/finishing.ts"
import type { Pinned } from "../../domain/record/instructions.ts"
import { outcomeOf } from "../../domain/record/pending-work.ts"
import { isApproved } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import { changeDigest } from "../../domain/review-token.ts"
import { longestTrain } from "../../domain/train.ts"
import type { Plan, Preview } from "../../services/index.ts"
import { Diffs, Landing, logFailure, logFailureAs, SessionStore } from "../../services/index.ts"
import type { Findings } from "../holds/find.ts"
import { findHolds, pathsIn } from "../holds/find.ts"
import { fetchBase } from "../landed/forge.ts"
import { withLandings } from "../landed/record.ts"
import { isForTheWorker, queueSendBack } from "../landing/send-back.ts"
import { planFor, recordAlreadyLanded } from "../landing/steps/plan.ts"
import { headToLand } from "../landing/steps/ready.ts"
import { baseResultAt } from "../records/base-results.ts"
import { notify } from "../records/change.ts"
import { gitWithin, isStillDue, settle, troubleOf } from "./outcomes.ts"

/** Merging the work that waits, in order, into one train. Nothing moves yet. */

export interface Car extends Plan {
  readonly session: Session
  /** The files that the session's work changes. */
  readonly paths: ReadonlyArray<string>
  /** It began from commits that the user has since rewritten or dropped. */
  readonly leavesOutInherited: boolean
  /** Without those that a reviewer has cleared. */
  readonly holds: ReadonlyArray<Hold>
  /** `altered` is empty where the check need not be run with the base's tests. */
  readonly tests: Findings["tests"]
  /** What follows a check that passes. Work that is only left, for a person or a forge, is checked by itself. */
  readonly next: "land" | "review" | "leave"
  /** Its commit passed the check before it was reviewed. */
  readonly hasPassed: boolean
}

/** The car as it is with these holds. No reviewer starts in a tree whose agent's settings a worker may have written. */
export const withHolds = <A extends Pick<Car, "session">>(car: A, holds: ReadonlyArray<Hold>, isReviewed: boolean) => {
  const { finish, reviewer } = car.session.instructions
  const needsReview = reviewer !== null && !isReviewed && !holds.some(({ kind }) => kind === "unconfined")
  const left = holds.filter((hold) => !(isReviewed && reviewerCanClear(hold)))
  const next: Car["next"] = needsReview ? "review" : finish === "land" && left.length === 0 ? "land" : "leave"
  return { ...car, holds: left, next }
}

const wasApproved = ({ landing }: Session) => landing.review?.verdict?.decision === "approve"

/** What the rules and the reviewer have to say of a change. */
const judge = (session: Session, preview: Preview, commands: Pinned) =>
  Effect.gen(function* () {
    const { holds: inChange, tests } = yield* findHolds(preview, commands, session.instructions.finish === "ship")
    const holds = [...holdsBySource(session), ...inChange]
    const diff = wasApproved(session) && (yield* (yield* Diffs).diff(preview.from, preview.to))
    const isReviewed = diff && isApproved(session, preview.head, changeDigest(diff, preview.to), holds)
    // A pull request is read by a person, so only what would run with the forge's rights holds it.
    const isRead = session.instructions.finish === "pr"
    const car = { session, tests: { ...tests, altered: isReviewed || isRead ? [] : tests.altered } }
    return withHolds(car, holds, isReviewed)
  })

/** The base's version of a test has to be the one that a car has altered, and not an earlier car's. */
const fitsBehind = (cars: ReadonlyArray<Car>, { next, tests }: Pick<Car, "next" | "tests">) =>
  cars.every((car) => car.next === next && !car.tests.all.some((path) => tests.altered.includes(path)))

/** Gives the session's car, on top of `cars`. Null if it has been dealt with, or has to wait for another train. */
const carFor = (taken: Session, cars: ReadonlyArray<Car>, commands: Pinned) =>
  Effect.gen(function* () {
    const [store, landing] = yield* Effect.all([SessionStore, Landing])
    // The user may have merged it by hand.
    const session = yield* withLandings(taken.id)
    if (!isStillDue(taken)(session)) return null
    const [head, { finish }, last] = [yield* headToLand(session, undefined), session.instructions, cars.at(-1)]
    if (finish === "ship") yield* fetchBase(session)
    const scope = { into: null, withInherited: false, ...(last && { onto: last.commit }) }
    const preview = yield* landing.preview(session, head, scope)
    const paths = pathsIn(preview.files)

    const ahead =
      finish === "land" || finish === "ship" ? sessionsAhead(session, paths, (yield* store.list).sessions) : []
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

    const judged = yield* judge(session, preview, commands)
    if (!fitsBehind(cars, judged)) return null
    const [outcome, { review, check }, { branch, onto }] = [outcomeOf(session), session.landing, preview]
    const standsAsChecked = judged.next !== "review" && review?.onto === onto && check?.command === commands.check
    const passed = standsAsChecked && outcome?.kind === "approved" ? outcome.passed : null
    const plan = passed
      ? { sessionId: session.id, branch, head, onto, commit: passed }
      : yield* planFor(session, preview, {})
    const car: Car = {
      ...plan,
      ...judged,
      paths,
      hasPassed: passed !== null,
      leavesOutInherited: preview.inheritedWereDropped
    }
    if (car.commit === car.onto) {
      if (last === undefined) yield* Effect.zipRight(recordAlreadyLanded(session, car, "spex"), tellLanded([car]))
      return null
    }
    // The move looks at the user's checkout again. Looking here too keeps one car's trouble from the others.
    if (car.next === "land") yield* landing.requireClear(car)
    return car
  })

export const tellLanded = (cars: ReadonlyArray<Car>) =>
  Effect.flatMap(SessionStore, (store) =>
    Effect.forEach(cars, ({ sessionId }) => Effect.flatMap(store.read(sessionId), notify))
  ).pipe(logFailure("Telling of a landing"))

const mayNeedReview = (session: Session) => session.instructions.reviewer !== null && !wasApproved(session)

const goesWith = (first: Session) => (other: Session) =>
  other.base === first.base &&
  other.instructions.finish === "land" &&
  mayNeedReview(other) === mayNeedReview(first) &&
  JSON.stringify(other.instructions.pinned) === JSON.stringify(first.instructions.pinned)

/** The first of `ready`, with as much of the rest as can be checked and landed together with it. */
export const assemble = (first: Session, rest: ReadonlyArray<Session>, commands: Pinned) =>
  Effect.gen(function* () {
    const cars: Array<Car> = []
    for (const session of [first, ...(first.instructions.finish === "land" ? rest.filter(goesWith(first)) : [])]) {
      const car = yield* carFor(session, cars, commands).pipe(
        gitWithin(commands, "merge"),
        troubleOf(session),
        // Such as a turn that has not ended after all. It is looked at again for the next train.
        logFailureAs(`Merging the work of ${shortId(session.id)}`, null)
      )
      if (car === null) continue
      // On a base that fails, only work that mends it can pass, and halving would not find that.
      const isAlone = car.next === "leave" || Boolean((yield* baseResultAt(car.onto, commands))?.failure)
      if (cars.push(car) === longestTrain || isAlone) break
    }
    return cars
  })
