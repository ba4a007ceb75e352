import { Effect } from "effect"
import { HeadMoved, NothingToMerge, SessionWorking } from "../../../domain/errors/index.ts"
import type { LandingFacts } from "../../../domain/obstacles.ts"
import { obstaclesTo, refusalFor } from "../../../domain/obstacles.ts"
import { shownAs } from "../../../domain/record/phase.ts"
import type { Session } from "../../../domain/record/session.ts"
import { reviewToken } from "../../../domain/review-token.ts"
import type { Preview } from "../../../services/index.ts"
import { Diffs, logFailureAs, SessionWork } from "../../../services/index.ts"
import { driverOf } from "../../harness/registry.ts"

export const refuseObstacles = (session: Session, facts: LandingFacts) => {
  const [obstacle] = obstaclesTo(facts)
  return obstacle === undefined ? Effect.void : Effect.fail(refusalFor(obstacle, session))
}

/** The Stop hook publishes a declaration just before the turn ends. If the agent can't be asked, the record stands. */
const turnGoesOn = (session: Session) =>
  Effect.gen(function* () {
    const { capabilities, control } = yield* driverOf(session)
    return !session.state.stopped && capabilities.messages && (yield* (yield* control).staysBusy(session, 10_000))
  }).pipe(logFailureAs("Asking whether a turn has ended", false))

/** The commit to land, once it is certain that this is all of the session's work. */
export const headToLand = (session: Session, expected: string | undefined) =>
  Effect.gen(function* () {
    const sessionId = session.id
    yield* refuseObstacles(session, { session })
    if (yield* turnGoesOn(session)) return yield* new SessionWorking({ sessionId })
    const work = yield* (yield* SessionWork).work(session)
    yield* refuseObstacles(session, { session, work })
    const head = work.head ?? session.landing.landed?.head ?? null
    if (head === null) return yield* new NothingToMerge({ sessionId })
    if (expected !== undefined && !head.startsWith(expected)) {
      return yield* new HeadMoved({ sessionId, expected, head })
    }
    return head
  })

/** What `--expect` has to be for this change. */
export const tokenFor = (session: Session, preview: Preview) =>
  Effect.flatMap(Diffs, ({ diff }) => diff(preview.from, preview.to)).pipe(
    Effect.map((diff) => reviewToken(preview, diff, shownAs(session).note))
  )
