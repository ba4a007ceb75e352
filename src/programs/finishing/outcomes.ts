import { Effect } from "effect"
import { withinMinutes } from "../../domain/awake-time.ts"
import type { SpexError } from "../../domain/errors/index.ts"
import { GitFailed, retriedAs } from "../../domain/errors/index.ts"
import { count } from "../../domain/naming.ts"
import { finishedAs, finishingFailed } from "../../domain/record/finishing.ts"
import type { Pinned } from "../../domain/record/instructions.ts"
import type { Outcome } from "../../domain/record/landing-state.ts"
import { isFinishDue, outcomeOf, turnStamp } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Transition } from "../../domain/record/transition.ts"
import { when } from "../../domain/record/transition.ts"
import { change, notify } from "../records/change.ts"

/** Recording how the finishing of a proposal went. */

/** A person may have acted on the session since its proposal was taken up. */
export const isStillDue = (taken: Session) => (latest: Session) =>
  isFinishDue(latest) && turnStamp(latest) === turnStamp(taken) && latest.state.step?.by !== "user"

export const settle = (taken: Session, outcome: Transition) => change(taken.id, when(isStillDue(taken), outcome))

/** Like `settle`, for an outcome that the user hears of. The status doesn't change, so nothing else would tell them. */
export const settleAndTell = (taken: Session, outcome: Outcome) =>
  Effect.gen(function* () {
    const latest = yield* settle(taken, finishedAs(outcome))
    if (outcomeOf(latest) === outcome) yield* notify(latest)
  }).pipe(Effect.uninterruptible)

/** One session's trouble is recorded on it. An error that passes at once is left to the supervisor, which starts over. */
export const troubleOf =
  (...sessions: ReadonlyArray<Session>) =>
  <A, E extends SpexError, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.catchAll(effect, (error) =>
      Effect.gen(function* () {
        if (retriedAs(error) === "soon") return yield* Effect.fail(error)
        for (const session of sessions) {
          yield* Effect.catchTag(settle(session, finishingFailed(error)), "UnknownSession", () => Effect.void)
        }
        return null
      })
    )

/** Git runs the user's hooks and talks to their remote, either of which could hang. */
export const gitWithin = ({ checkMinutes }: Pinned, command: string) =>
  withinMinutes(
    checkMinutes,
    () => new GitFailed({ command, detail: `it did not end within ${count(checkMinutes, "minute")}` })
  )
