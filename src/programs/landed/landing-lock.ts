import { Duration, Effect } from "effect"
import { shortId } from "../../domain/naming.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { listPaths } from "../../domain/work.ts"
import type { Plan } from "../../services/index.ts"
import { type Landed, Landing, Locks, Reporter } from "../../services/index.ts"
import { recordArrival } from "./record.ts"

/** A base is moved by one process at a time, and each first finishes a move that was killed. */

/** `plans` are those that the move has carried out. After a kill, only the last session's is known, and not where it began. */
export const recordLanding = ({ leftAlone, ...arrival }: Landed, by: Actor, plans?: ReadonlyArray<Plan>) =>
  Effect.gen(function* () {
    for (const one of plans?.map((plan) => ({ ...plan, from: plan.onto })) ?? [arrival]) yield* recordArrival(one, by)
    yield* (yield* Landing).forget
    if (leftAlone.length === 0) return
    const paths = listPaths(leftAlone)
    yield* (yield* Reporter).notice(`These have changes of their own, and did not follow ${arrival.branch}: ${paths}.`)
  })

/** Holds the project's landing lock for the scope. A person's merge holds it through their check, so it waits as long as that takes. */
export const lockLanding = (by: Actor) =>
  Effect.gen(function* () {
    const [locks, landing, { progress, notice }] = yield* Effect.all([Locks, Landing, Reporter])
    yield* progress("Waiting for other merges")
    yield* locks.lock("landing", Duration.infinity)
    const finished = yield* Effect.uninterruptible(Effect.tap(landing.recover, (one) => one && recordLanding(one, by)))
    if (finished !== null) yield* notice(`Finished the interrupted merge of ${shortId(finished.sessionId)}.`)
  })

/** The move may have been of a train, with this session's work in it. */
export const finishKilledLanding = (by: Actor) =>
  Effect.gen(function* () {
    if ((yield* (yield* Landing).unfinished) !== null) yield* Effect.scoped(lockLanding(by))
  })
