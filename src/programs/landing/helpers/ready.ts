import { Effect, Schedule } from "effect"
import {
  BranchDiverged,
  HeadMoved,
  NothingToMerge,
  SessionWorking,
  UncommittedWork
} from "../../../domain/errors/index.ts"
import { inTurn } from "../../../domain/lifecycle.ts"
import { count } from "../../../domain/naming.ts"
import type { Session } from "../../../domain/session.ts"
import { describeUnlanded } from "../../../domain/work.ts"
import { AppServer, Git } from "../../../services/index.ts"
import { isBusy } from "../../../harnesses/codex/turn-end.ts"
import { channelOf, harnessOf } from "../../helpers/registry.ts"

/** The Stop hook publishes a declaration just before the turn ends. A server that can't be asked leaves the record's word. */
const turnGoesOn = (session: Session) =>
  Effect.gen(function* () {
    const { nativeId, stopped } = session
    if (stopped || nativeId === null || channelOf(yield* harnessOf(session), session) === null) return false
    const connection = yield* (yield* AppServer).connect
    const busy = Effect.map(connection.threadState(nativeId), isBusy)
    yield* Effect.repeat(busy, { while: (still) => still, schedule: Schedule.spaced(50), times: 200 })
    return yield* busy
  }).pipe(
    Effect.scoped,
    Effect.orElseSucceed(() => false)
  )

/** The commit to land, once it is certain that this is all of the session's work. */
export const headToLand = (session: Session, expected: string | undefined) =>
  Effect.gen(function* () {
    const sessionId = session.id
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
