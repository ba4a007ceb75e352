import { Effect } from "effect"
import {
  BranchDiverged,
  HeadMoved,
  NothingToMerge,
  SessionQueued,
  SessionWorking,
  UncommittedWork
} from "../../../domain/errors/index.ts"
import { inTurn } from "../../../domain/lifecycle.ts"
import { count } from "../../../domain/naming.ts"
import { isUnstarted, isWaiting } from "../../../domain/pending-work.ts"
import type { Session } from "../../../domain/session.ts"
import { describeUnlanded } from "../../../domain/work.ts"
import { Git, logFailureAs } from "../../../services/index.ts"
import { driverOf } from "../../helpers/registry.ts"

/** The Stop hook publishes a declaration just before the turn ends. If the agent can't be asked, the record stands. */
const turnGoesOn = (session: Session) =>
  Effect.gen(function* () {
    const { capabilities, control } = yield* driverOf(session)
    return !session.stopped && capabilities.messages && (yield* (yield* control).staysBusy(session, 10_000))
  }).pipe(logFailureAs("Asking whether a turn has ended", false))

/** The commit to land, once it is certain that this is all of the session's work. */
export const headToLand = (session: Session, expected: string | undefined) =>
  Effect.gen(function* () {
    const sessionId = session.id
    if (isWaiting(session) || isUnstarted(session)) return yield* new SessionQueued({ sessionId })
    if (inTurn(session) || (yield* turnGoesOn(session))) return yield* new SessionWorking({ sessionId })
    const work = yield* (yield* Git).work(session)
    const loose =
      work.stray > 0 ? `${count(work.stray, "commit")} outside its branch` : describeUnlanded({ ...work, ahead: 0 })
    if (loose !== null) return yield* new UncommittedWork({ sessionId, work: loose })
    if (work.diverged !== null) return yield* new BranchDiverged({ sessionId, branch: session.branch ?? "" })
    // A close that was killed may have removed the branch already.
    const head = work.head ?? session.landed?.head ?? null
    if (head === null || head === session.baseCommit) return yield* new NothingToMerge({ sessionId })
    if (expected !== undefined && !head.startsWith(expected)) {
      return yield* new HeadMoved({ sessionId, expected, head })
    }
    return head
  })
