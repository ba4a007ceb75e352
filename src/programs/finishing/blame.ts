import { Effect } from "effect"
import type { FailedCommand } from "../../domain/errors/index.ts"
import { BaseCheckFailed, MergeCheckFailed } from "../../domain/errors/index.ts"
import { finishedAs } from "../../domain/record/finishing.ts"
import type { Pinned } from "../../domain/record/instructions.ts"
import { outcomeOf } from "../../domain/record/pending-work.ts"
import { runsToFail } from "../../domain/train.ts"
import { SessionStore } from "../../services/index.ts"
import { queueSendBack } from "../landing/send-back.ts"
import { checkOnBase } from "../landing/steps/check.ts"
import { baseResultAt } from "../records/base-results.ts"
import type { StepOwner } from "../records/steps.ts"
import { unlessCalledOff } from "../records/steps.ts"
import type { Car } from "./assemble.ts"
import { settle, settleAndTell, troubleOf } from "./outcomes.ts"

/** Whose fault it is that one session's work has failed its check twice. */

/** The base's own failure, or null if it passes. It is run only where its result is not known. */
const failureOfBase = (commit: string, commands: Pinned) =>
  Effect.gen(function* () {
    const known = yield* baseResultAt(commit, commands)
    if (known?.failure === null) return null
    let failed: FailedCommand | null = known?.failure ?? null
    for (let runs = known?.failure?.times ?? 0; runs < runsToFail; runs++) {
      failed = yield* checkOnBase(commit, commands, "spex")
      if (failed === null) break
    }
    return failed
  })

/** The user hears of a failing base once, through the first work that waits for it. */
const waitForBase = ({ session, onto }: Car) =>
  Effect.gen(function* () {
    const { sessions } = yield* (yield* SessionStore).list
    const isKnown = sessions.some((one) => one.base === session.base && outcomeOf(one)?.kind === "baseFails")
    const outcome = { kind: "baseFails", commit: onto } as const
    yield* isKnown ? settle(session, finishedAs(outcome)) : settleAndTell(session, outcome)
  })

export const blame = (car: Car, failed: FailedCommand, commands: Pinned, owner: StepOwner) =>
  Effect.gen(function* () {
    const { session, branch, onto, head, paths } = car
    const failure = new MergeCheckFailed({ ...failed, branch, onto })
    if (failed.cause !== undefined) return yield* failure
    const onBase = yield* unlessCalledOff([session.id], owner, "checking")(failureOfBase(onto, commands))
    if (onBase?.cause !== undefined) return yield* new BaseCheckFailed({ ...onBase, base: branch })
    if (onBase !== null) return yield* waitForBase(car)
    yield* settle(session, yield* queueSendBack(session, failure, { head, withInherited: false, paths }))
  }).pipe(troubleOf(car.session))
