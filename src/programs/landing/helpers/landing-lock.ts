/** Landings take turns, and each first finishes one that was killed. */
import { Duration, Effect } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { shortId } from "../../../domain/naming.ts"
import { amend, note, when } from "../../../domain/transition.ts"
import { listPaths } from "../../../domain/work.ts"
import { type Landed, Landing, Reporter, SessionStore } from "../../../services/index.ts"
import { change } from "../../helpers/record.ts"
import { forgetSentBack } from "./sent-back.ts"

/** The branch that took the work becomes the session's base, which is what its work is measured against. */
export const recordLanding = ({ sessionId, branch, head, commit, leftAlone }: Landed) =>
  Effect.gen(function* () {
    const transition = when(
      ({ landed, base }) => landed?.head !== head || landed.commit !== commit || base !== branch,
      amend({ landed: { head, commit }, base: branch }),
      note("notice", `Landed on ${branch} as ${commit.slice(0, 12)}.`)
    )
    // A damaged record must not hold up other merges. Once it is mended, merging again finds that the work has landed.
    yield* Effect.catchTag(change(sessionId, transition), "UnknownSession", "RecordCorrupt", () => Effect.void)
    yield* forgetSentBack(sessionId)
    yield* (yield* Landing).forget
    if (leftAlone.length === 0) return
    const paths = listPaths(leftAlone)
    yield* (yield* Reporter).notice(`These have changes of their own, and did not follow ${branch}: ${paths}.`)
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
