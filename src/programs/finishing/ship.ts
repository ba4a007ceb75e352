/** One look at a pull request that `--finish ship` follows, and whatever that calls for. */

import { Effect } from "effect"
import {
  ForgeChecksFailed,
  MergeConflict,
  NoPullRequest,
  NotMerged,
  RemoteDiverged,
  retriedAs
} from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Check, Pushed } from "../../domain/pull-request.ts"
import { editPushed } from "../../domain/record/finishing.ts"
import { usualDeadlines } from "../../domain/record/instructions.ts"
import type { Shipping } from "../../domain/record/landing-state.ts"
import { outcomeOf } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import {
  checksComeTo,
  longestQuietMs,
  lookedAt,
  lookFailed,
  quietFor,
  settleMs,
  shippingOf
} from "../../domain/record/shipping.ts"
import type { Transition } from "../../domain/record/transition.ts"
import { listPaths } from "../../domain/work.ts"
import type { ForgePull, PullRequests } from "../../services/index.ts"
import { Landing, Locks, Remotes, SessionStore } from "../../services/index.ts"
import { refreshPullRequest } from "../landed/forge.ts"
import { withLandings } from "../landed/record.ts"
import { queueSendBack } from "../landing/send-back.ts"
import { pickUpPullRequests } from "../observe/reconcile.ts"
import { change, notify, now } from "../records/change.ts"
import { listRecords } from "../records/damage.ts"
import { recordLandedUnreviewed } from "../records/queue-files.ts"
import { isStillDue, settle } from "./outcomes.ts"

/** The pull request, with what the session's record has of it. */
interface Look {
  readonly session: Session
  readonly pushed: Pushed
  readonly pulls: PullRequests
  readonly pull: ForgePull
}

const notMerged = ({ session, pull }: Look, detail: string) =>
  new NotMerged({ sessionId: session.id, url: pull.url, detail })

const fetchTarget = ({ pushed: { target, onto } }: Look) =>
  Effect.flatMap(Remotes, ({ fetch }) => Effect.map(fetch(target.remote, target.branch), (tip) => tip ?? onto))

/** Sends the work back to merge its target, if it conflicts with that or `must` have it. Null if there is no need. */
const bringInBase = (look: Look, must: boolean) =>
  Effect.gen(function* () {
    const {
      session,
      pushed: { head, target, commit }
    } = look
    const onto = yield* fetchTarget(look)
    if (yield* (yield* Remotes).holds(commit, onto)) return null
    const { conflicts: paths } = yield* (yield* Landing).preview(session, head, {
      into: target.name,
      withInherited: false
    })
    if (paths.length === 0 && !must) return null
    return yield* queueSendBack(session, new MergeConflict({ branch: target.name, onto, paths }), {
      head,
      withInherited: false
    })
  })

type Next = Transition | Shipping["waitsFor"]

/** A check that fails on the base too is not the worker's. One that failed there when the work was pushed has to run again. */
const afterFailure = (look: Look, failed: ReadonlyArray<Check>) =>
  Effect.gen(function* () {
    const { session, pushed, pulls } = look
    const onto = yield* fetchTarget(look)
    const allAre = (onBase: ReadonlyArray<Check>, ...states: ReadonlyArray<Check["state"]>) =>
      failed.every(({ name }) => onBase.some((one) => one.name === name && states.includes(one.state)))
    const onBase = yield* pulls.checks(onto, false)
    if (allAre(onBase, "failed")) return "base"
    if (allAre(onBase, "failed", "pending")) return "checks"
    const hasFailedThere = onto !== pushed.onto && allAre(yield* pulls.checks(pushed.onto, false), "failed")
    const update = hasFailedThere ? yield* bringInBase(look, true) : null
    if (update !== null) return update
    const checks = (yield* pulls.checks(pushed.commit, true)).filter(({ state }) => state === "failed")
    if (checks.length === 0) return "checks"
    const failure = new ForgeChecksFailed({ branch: pushed.target.name, onto, checks })
    return yield* queueSendBack(session, failure, { head: pushed.head, withInherited: false })
  })

const askToMerge = (look: Look, isOverdue: boolean) =>
  Effect.gen(function* () {
    const { session, pushed, pulls, pull } = look
    if (pull.draft) return "review"
    // A `stop` or a message that comes first wins, and one that comes later finds the record true.
    yield* (yield* Locks).acquireTicket(session.id)
    if (!isStillDue(session)(yield* (yield* SessionStore).read(session.id))) return "merge"
    const answer = yield* pulls.merge(pull, pushed.isArmed === true)
    switch (answer.kind) {
      case "merged":
        yield* recordLandedUnreviewed
        return "merge"
      case "later":
        return "merge"
      case "outdated":
        return (
          (yield* bringInBase(look, true)) ??
          (isOverdue ? yield* notMerged(look, "the forge takes it for out of date") : "merge")
        )
      case "refused":
        return yield* notMerged(look, answer.detail)
      case "needs":
        if (answer.isArmed && !pushed.isArmed)
          yield* Effect.zipRight(recordLandedUnreviewed, change(session.id, editPushed({ isArmed: true })))
        if (answer.what === "checks" && isOverdue)
          return yield* notMerged(look, "the forge's rules ask for a check or a step that has not come")
        return answer.what === "queue" ? "merge" : answer.what
    }
  }).pipe(Effect.scoped)

const decide = (look: Look, checks: ReadonlyArray<Check>, quietMs: number) =>
  Effect.gen(function* () {
    const isOverdue = quietMs > (look.session.instructions.pinned ?? usualDeadlines).checkMinutes * 60_000
    // A forge runs no checks on a pull request that conflicts.
    const update = look.pull.hasConflicts ? yield* bringInBase(look, false) : null
    if (update !== null) return update
    const state = checksComeTo(checks)
    const named = checks.filter((one) => one.state === state)
    const waitUnless = (isLate: boolean, why: string) =>
      isLate ? notMerged(look, why) : Effect.succeed("checks" as const)
    switch (state) {
      case "unknown":
        return yield* notMerged(look, `its checks can't be seen. ${named[0]?.summary}`)
      case "failed":
        // One more look lets the checks that fail together go back together.
        return quietMs < settleMs && checksComeTo(checks.filter((one) => one.state !== state)) === "pending"
          ? "checks"
          : yield* afterFailure(look, named)
      case "pending":
        return yield* waitUnless(quietMs > longestQuietMs, "its checks have not ended in a day")
      case "cancelled":
        return yield* waitUnless(
          isOverdue,
          `${listPaths(named.map(({ name }) => name))} was cancelled, and has not run again`
        )
      case "none":
        return yield* waitUnless(isOverdue, "no check has run on it")
      case "passed":
        return quietMs < settleMs ? "checks" : yield* askToMerge(look, isOverdue)
    }
  })

/** Records the landing, which may have mended the base that other pull requests wait for. False if it is not on the base yet. */
const recordMerge = (id: SessionId) =>
  Effect.gen(function* () {
    const session = yield* withLandings(id)
    if (outcomeOf(session)?.kind === "shipping") return false
    yield* notify(session)
    yield* pickUpPullRequests((yield* listRecords).sessions.filter((one) => shippingOf(one)?.waitsFor === "base"))
    return true
  })

export const followPullRequest = (session: Session) =>
  Effect.gen(function* () {
    const [shipping, { pushed }] = [shippingOf(session), session.landing]
    const found = yield* refreshPullRequest(session)
    if (shipping === null) return
    if (found === null || pushed === null) return yield* new NoPullRequest({ sessionId: session.id })
    const [look, { pulls, pull }] = [{ session, pushed, ...found }, found]
    const age = Date.parse(yield* now) - Date.parse(shipping.since)
    if (pull.state === "merged" && (yield* recordMerge(session.id))) return
    if (pull.state === "merged" && age > longestQuietMs)
      return yield* notMerged(look, "it was merged without this session's commits")
    if (pull.state === "closed") return yield* notMerged(look, "it was closed")
    // A forge takes a moment to show a push.
    const isOurs = pull.head === pushed.commit
    if (!isOurs && pull.state === "open" && age > 60_000) {
      return yield* new RemoteDiverged({ sessionId: session.id, name: pull.url, commits: pull.head.slice(0, 12) })
    }

    const checks = isOurs ? yield* pulls.checks(pushed.commit, false) : []
    const isOpen = isOurs && pull.state === "open"
    const next: Next = isOpen ? yield* decide(look, checks, quietFor(shipping, checks, yield* now)) : shipping.waitsFor
    if (typeof next !== "string") return yield* Effect.asVoid(settle(session, next))
    // It has just been merged, or soon will be.
    if (next === "merge" && shipping.waitsFor !== next) {
      const again = yield* refreshPullRequest(session)
      if (again?.pull.state === "merged" && (yield* recordMerge(session.id))) return
    }
    const latest = yield* settle(session, lookedAt(next, checks, pulls.requestsMade()))
    if (next !== shipping.waitsFor && shippingOf(latest)?.isParked) yield* notify(latest)
  }).pipe(
    Effect.catchTag("UnknownSession", () => Effect.void),
    Effect.catchIf(
      (error) => retriedAs(error) !== "soon",
      (error) => settle(session, lookFailed(error))
    )
  )
