import { Effect } from "effect"
import { NoRemote } from "../../domain/errors/index.ts"
import { forgeOf } from "../../domain/forge-address.ts"
import type { PullRequest } from "../../domain/pull-request.ts"
import { editPushed, published } from "../../domain/record/finishing.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Transition } from "../../domain/record/transition.ts"
import { Forge, type ForgePull, logFailure, Remotes } from "../../services/index.ts"
import { loadPrivateConfig } from "../config/load.ts"
import { change } from "../records/change.ts"

/** Null for a remote whose forge spex doesn't know. */
export const pullRequestsOn = (remote: string) =>
  Effect.gen(function* () {
    const repository = forgeOf(yield* (yield* Remotes).addressOf(remote), yield* loadPrivateConfig)
    return repository && (yield* (yield* Forge).pullRequests(repository))
  })

export const upstreamOf = (base: string) =>
  Effect.flatMap(Remotes, (remotes) => remotes.upstreamOf(base)).pipe(
    Effect.flatMap((upstream) =>
      upstream === null ? new NoRemote({ detail: `The branch ${base} has no remote` }) : Effect.succeed(upstream)
    )
  )

/** Brings the fetched copy of a session's base up to date, if its base is a remote's branch. */
export const fetchBase = ({ base }: Pick<Session, "base">) =>
  Effect.gen(function* () {
    const upstream = base === null ? null : yield* (yield* Remotes).upstreamOf(base)
    if (upstream?.name === base) yield* (yield* Remotes).fetch(upstream.remote, upstream.branch)
  })

export const summaryOf = ({ number, url, state, draft }: ForgePull): PullRequest => ({ number, url, state, draft })

/** Asks the forge about a session's pull request, and records how it stands. Null if there is none to ask about. */
export const refreshPullRequest = ({ id, landing: { pushed, pullRequest } }: Session) =>
  Effect.gen(function* () {
    const pulls = pushed && pullRequest && (yield* pullRequestsOn(pushed.target.remote))
    if (!pulls) return null
    const pull = yield* pulls.read(pullRequest.number)
    // Reviewers may have added commits. If they replaced the session's, the merge says nothing about its work.
    const hasOurPush =
      pull.mergeCommit !== null && (pull.head === pushed.commit || (yield* pulls.commits(pull)).includes(pushed.commit))
    const next = { pullRequest: summaryOf(pull), mergedAs: hasOurPush ? pull.mergeCommit : null }
    const record: Transition = (latest, at) => {
      if (latest.landing.pushed?.commit !== pushed.commit || latest.landing.pullRequest?.number !== pull.number)
        return null
      const stored = { pullRequest: latest.landing.pullRequest, mergedAs: latest.landing.pushed.mergedAs }
      if (JSON.stringify(stored) === JSON.stringify(next)) return null
      return published({
        pullRequest: next.pullRequest,
        pushed: { ...latest.landing.pushed, mergedAs: next.mergedAs }
      })(latest, at)
    }
    yield* change(id, record)
    // Otherwise it would read as unlanded until the user next fetches.
    if (next.mergedAs !== null && !(yield* (yield* Remotes).holds(pushed.target.name, next.mergedAs))) {
      yield* (yield* Remotes)
        .fetch(pushed.target.remote, pushed.target.branch)
        .pipe(logFailure("Fetching a merged pull request"))
    }
    return { pulls, pull }
  })

/** Takes back the request that the forge merge a session's pull request by itself. */
export const disarm = ({ id, landing: { pushed, pullRequest } }: Session) =>
  Effect.gen(function* () {
    if (!pushed?.isArmed) return
    if (pullRequest?.state === "open")
      yield* (yield* pullRequestsOn(pushed.target.remote))?.disarm(pullRequest.number) ?? Effect.void
    yield* change(id, editPushed({ isArmed: false }))
  })
