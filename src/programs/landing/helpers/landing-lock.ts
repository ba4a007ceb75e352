/** Landings take turns, and each first finishes one that was killed. */
import { Duration, Effect } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { shortId } from "../../../domain/naming.ts"
import { listPaths } from "../../../domain/work.ts"
import { type Landed, Landing, Reporter, SessionStore } from "../../../services/index.ts"
import { recordArrival } from "./landed.ts"

export const recordLanding = ({ leftAlone, ...arrival }: Landed) =>
  Effect.gen(function* () {
    yield* recordArrival(arrival)
    yield* (yield* Landing).forget
    if (leftAlone.length === 0) return
    const paths = listPaths(leftAlone)
    yield* (yield* Reporter).notice(`These have changes of their own, and did not follow ${arrival.branch}: ${paths}.`)
  })

/** Holds the project's landing lock for the scope. It waits as long as its holder lives, since a check may take hours. */
export const takeLandingTurn = Effect.gen(function* () {
  const [store, landing, { progress, notice }] = yield* Effect.all([SessionStore, Landing, Reporter])
  yield* progress("Waiting for other merges")
  yield* store.lock("landing", Duration.infinity)
  const finished = yield* Effect.uninterruptible(Effect.tap(landing.recover, (one) => one && recordLanding(one)))
  if (finished !== null) yield* notice(`Finished the interrupted merge of ${shortId(finished.sessionId)}.`)
})

export const finishLandingOf = (id: SessionId) =>
  Effect.gen(function* () {
    if ((yield* (yield* Landing).unfinished) === id) yield* Effect.scoped(takeLandingTurn)
  })
