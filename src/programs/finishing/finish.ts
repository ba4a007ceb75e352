import { Duration, Effect, Schedule, Struct } from "effect"
import type { FailedCommand } from "../../domain/errors/index.ts"
import { CalledOff } from "../../domain/errors/index.ts"
import { checkEnded } from "../../domain/record/finishing.ts"
import type { Pinned } from "../../domain/record/instructions.ts"
import { outcomeOf } from "../../domain/record/pending-work.ts"
import type { Session, SessionStep } from "../../domain/record/session.ts"
import { beginShipping } from "../../domain/record/shipping.ts"
import { beginStep, hasStep } from "../../domain/record/steps.ts"
import { logged, when } from "../../domain/record/transition.ts"
import { nextTrainStep } from "../../domain/train.ts"
import type { Landed } from "../../services/index.ts"
import { Landing, Locks } from "../../services/index.ts"
import { commandsFor } from "../config/load.ts"
import { finishKilledLanding, lockLanding, recordLanding } from "../landed/landing-lock.ts"
import { publish } from "../landing/pull-request.ts"
import { checkMerged, recordPassOnBase, warmUp } from "../landing/steps/check.ts"
import { change } from "../records/change.ts"
import { recordLandedUnreviewed } from "../records/queue-files.ts"
import type { StepOwner } from "../records/steps.ts"
import { endStepWithScope, stepOwner, unlessCalledOff } from "../records/steps.ts"
import { checkLocks } from "../sandbox/warm-cache.ts"
import type { Car } from "./assemble.ts"
import { assemble, tellLanded, withHolds } from "./assemble.ts"
import { blame } from "./blame.ts"
import { gitWithin, isStillDue, settle, settleAndTell, troubleOf } from "./outcomes.ts"
import { startReview } from "./reviewer.ts"

/** Checks the work that waits, and lands it, pushes it, or hands it back. */

const idleMs = 250

const idsOf = (cars: ReadonlyArray<Car>) => cars.map(({ sessionId }) => sessionId)

const enterStep = (cars: ReadonlyArray<Car>, owner: StepOwner, name: SessionStep["name"]) =>
  Effect.forEach(cars, ({ session }) =>
    Effect.filterOrFail(
      change(session.id, when(isStillDue(session), beginStep({ ...owner, name }))),
      (latest) => hasStep(latest, owner),
      () => new CalledOff({ sessionId: session.id, step: name })
    )
  )

/** Moves the base to the last car's commit. False if the base has moved, and the cars have to be merged again. */
const land = (cars: ReadonlyArray<Car>, last: Car, owner: StepOwner) =>
  Effect.gen(function* () {
    const [locks, landing] = yield* Effect.all([Locks, Landing])
    yield* unlessCalledOff(idsOf(cars), owner, "landing")(lockLanding("spex"))
    // Tickets are held only for the move, so that a long check holds up nobody's `send`.
    for (const id of idsOf(cars)) yield* unlessCalledOff([id], owner, "landing")(locks.acquireTicket(id))
    yield* enterStep(cars, owner, "landing")
    yield* recordLandedUnreviewed
    const plan = { ...Struct.pick(last, "sessionId", "branch", "head", "commit"), onto: (cars[0] ?? last).onto }
    const move = landing.land(
      plan,
      cars.map(({ session }) => session)
    )
    const record = (landed: Landed) => Effect.zipRight(recordLanding(landed, "spex", cars), tellLanded(cars))
    return (yield* Effect.uninterruptible(Effect.tap(move, (landed) => landed && record(landed)))) !== null
  }).pipe(
    Effect.scoped,
    // The user's own git command mostly ends within moments, which is not worth another check.
    Effect.retry({ schedule: Schedule.spaced("2 seconds"), times: 15, while: ({ _tag }) => _tag === "CheckoutBusy" })
  )

/** For work that doesn't land, and so is checked by itself. */
const leave = (car: Car, commands: Pinned, owner: StepOwner) =>
  Effect.gen(function* () {
    const { session, head } = car
    const holds = car.holds.filter(({ kind }) => session.instructions.finish !== "pr" || kind === "unconfined")
    if (holds.length > 0) return yield* settleAndTell(session, { kind: "held", holds })
    const { finish } = session.instructions
    if (finish === "pr" || finish === "ship") {
      yield* enterStep([car], owner, "landing")
      const push = publish(session.id, { expect: head, ownOnly: car.leavesOutInherited }, "spex")
      yield* push.pipe(gitWithin(commands, "push"), unlessCalledOff([session.id], owner, "landing"))
    }
    yield* finish === "ship" ? settle(session, beginShipping) : settleAndTell(session, { kind: "finished" })
  })

/** A forge that failed to answer is no reason to run the check again. */
const passedBeforeDelay = ({ session, head }: Car, { check: command }: Pinned) => {
  const { check } = session.landing
  return outcomeOf(session)?.kind === "delayed" && check?.passed && check.head === head && check.command === command
}

/** A run of the check that failed. With `onBasesTests`, the work's own tests had passed. */
type FailedRun = FailedCommand & { readonly onBasesTests: boolean }

/** Checks the last car's commit, and then again with the base's version of each test, if the cars have altered any. */
const checkCars = (cars: ReadonlyArray<Car>, last: Car, commands: Pinned) =>
  Effect.gen(function* () {
    const failed = yield* checkMerged(last.session, last.commit, commands, "spex")
    if (failed !== null) return { ...failed, onBasesTests: false }
    const altering = cars.filter(({ tests }) => tests.altered.length > 0)
    if (altering.length === 0) return null
    const paths = altering.flatMap(({ tests }) => tests.all)
    const commit = yield* (yield* Landing).withPathsFrom(last.commit, (cars[0] ?? last).onto, paths)
    const failedBefore = yield* checkMerged(last.session, commit, commands, "spex")
    return failedBefore && { ...failedBefore, onBasesTests: true }
  })

/** Does what follows a check that has passed on the last car's commit. False if the train can't go on. */
const moveOn = (cars: ReadonlyArray<Car>, last: Car, commands: Pinned, owner: StepOwner) =>
  Effect.gen(function* () {
    if (last.next === "leave")
      return yield* Effect.as(leave(last, commands, owner).pipe(troubleOf(last.session)), false)
    if (last.next === "land") {
      const hasLanded = yield* land(cars, last, owner).pipe(troubleOf(...cars.map(({ session }) => session)))
      return hasLanded === true && (yield* Effect.as(recordPassOnBase(last.commit, commands), true))
    }
    for (const car of cars) {
      const { reviewer } = car.session.instructions
      if (reviewer)
        yield* startReview(car, reviewer, last.commit).pipe(gitWithin(commands, "merge"), troubleOf(car.session))
    }
    return true
  })

/** Gives the session that has failed behind work which has not landed, and so has to be checked again by itself. */
const runTrain = (train: ReadonlyArray<Car>, commands: Pinned, owner: StepOwner) =>
  Effect.gen(function* () {
    const { check: command } = commands
    const failures = new Map<Car, ReadonlyArray<FailedRun>>()
    const recordCheck = ({ sessionId, head }: Car, { commit }: Car, passed: boolean, train = 1) =>
      command === null
        ? Effect.void
        : change(sessionId, checkEnded({ passed, head, commit, command, ...(train > 1 && { train }) }))

    let cars = train
    for (let first = cars[0]; first !== undefined; first = cars[0]) {
      const failed = failures.get(first)?.at(-1)
      if (failed && first.next === "review" && first !== train[0]) return first.session
      const step = nextTrainStep(cars.map((car) => failures.get(car)?.length ?? 0))
      if (step.kind === "blameFirst") {
        const hasChangedTests = failed?.onBasesTests === true && failed.cause === undefined
        yield* recordCheck(first, first, hasChangedTests)
        const held = withHolds(first, [...first.holds, { kind: "testsChanged", paths: first.tests.altered }], false)
        if (hasChangedTests) yield* moveOn([held], held, commands, owner)
        else if (failed) yield* blame(first, Struct.omit(failed, "onBasesTests"), commands, owner)
        return null
      }

      const [checked, last = first] = [cars.slice(0, step.cars), cars[step.cars - 1]]
      if (command !== null && !last.hasPassed && (last.next !== "leave" || !passedBeforeDelay(last, commands))) {
        const run = yield* unlessCalledOff(idsOf(checked), owner, "checking")(checkCars(checked, last, commands))
        if (run !== null) {
          failures.set(last, [...(failures.get(last) ?? []), run])
          continue
        }
        yield* Effect.forEach(checked, (car) => recordCheck(car, last, true, checked.length))
      }
      const [flake] = failures.get(last) ?? []
      if (flake)
        yield* change(last.sessionId, logged({ type: "flake", by: "spex", ...Struct.pick(flake, "command", "output") }))
      if (!(yield* moveOn(checked, last, commands, owner))) return null
      cars = cars.slice(step.cars)
    }
    return null
  })

/** Takes one train of the work that is ready. What it leaves undecided is still ready, and goes with the next. */
const takeTrain = ([first, ...rest]: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    if (first === undefined) return null
    yield* (yield* Locks).lock(checkLocks.spex, Duration.infinity)
    const [owner, commands] = [yield* stepOwner("spex"), yield* commandsFor(first, "spex")]
    yield* finishKilledLanding("spex").pipe(troubleOf(first))
    const train = yield* assemble(first, rest, commands)
    const [front] = train
    // Whatever kept the work from being merged may not have changed a record, and so would be met again at once.
    if (front === undefined) return yield* Effect.as(Effect.sleep(idleMs), null)
    yield* Effect.forEach(idsOf(train), (id) => endStepWithScope(id, owner))
    yield* enterStep(train, owner, "checking")
    const warm = commands.check === null ? Effect.void : warmUp(front, commands, "spex")
    return yield* unlessCalledOff(
      [front.sessionId],
      owner,
      "checking"
    )(warm).pipe(Effect.zipRight(runTrain(train, commands, owner)), troubleOf(front.session))
  }).pipe(
    Effect.scoped,
    Effect.catchTag("CalledOff", "UnknownSession", () => Effect.succeed(null))
  )

export const finishWork = (ready: ReadonlyArray<Session>) =>
  Effect.flatMap(takeTrain(ready), (suspect) => takeTrain(suspect === null ? [] : [suspect]))
