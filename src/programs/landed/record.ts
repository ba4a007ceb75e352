import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { moveOffParent, workLanded } from "../../domain/record/finishing.ts"
import { inTurn, isUnstarted } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { withFields } from "../../domain/record/session.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { when } from "../../domain/record/transition.ts"
import type { Arrival } from "../../services/index.ts"
import { Landing, logFailure, logFailureAs, Remotes, SessionStore, SessionWork } from "../../services/index.ts"
import { change } from "../records/change.ts"
import { landingStatesOf } from "../records/views.ts"
import { refreshPullRequest } from "./forge.ts"
import { measured, rangeOfWork } from "./landings.ts"

/** Recording that work has landed, whether spex merged it or found it on the base. */

const standsOn = ({ stack, base }: Session, { id, branch }: Session) =>
  stack?.parent === id && (base === branch || base?.endsWith(`/${branch}`) === true)

/** Moves the sessions that are stacked on `parent` to the parent's base, which has the parent's last landing. */
export const moveStacked = (parent: Session) =>
  Effect.gen(function* () {
    const { landed } = parent.landing
    const { sessions } = yield* (yield* SessionStore).list
    for (const child of sessions.filter((one) => standsOn(one, parent))) {
      // Work that the child had landed on its parent's branch has landed with the parent.
      const own = child.landing.landed
      const wentAlong = landed && own && (yield* (yield* Remotes).holds(landed.head, own.commit))
      const move = when(
        (latest) => standsOn(latest, parent),
        moveOffParent(parent, wentAlong ? { head: own.head, commit: landed.commit } : null)
      )
      yield* Effect.catchTag(change(child.id, move), "UnknownSession", "RecordCorrupt", () => Effect.void)
    }
  })

/**
 * The branch that took the work becomes the session's base, which is what its work is measured against. The record is
 * written last, so that whoever finds the landing after a kill moves the stacked sessions too.
 */
export const recordArrival = ({ sessionId, branch, head, commit, from }: Arrival, by: Actor) =>
  Effect.gen(function* () {
    const session = yield* (yield* SessionStore).read(sessionId)
    yield* moveStacked(withFields(session, { base: branch, landing: { landed: { head, commit } } }))
    const [latest = null] = yield* (yield* SessionWork).heads([session])
    const range = from === undefined ? rangeOfWork(session, head) : Effect.succeed({ from, to: commit })
    const made = yield* Effect.flatMap(range, measured).pipe(logFailureAs("Measuring what has landed", null))
    yield* change(sessionId, workLanded(branch, { head, commit }, made, (latest ?? head) === head, by))
  }).pipe(
    // A damaged record must not hold up other merges. Once it is mended, its work is found to have landed.
    Effect.catchTag("UnknownSession", "RecordCorrupt", () => Effect.void)
  )

/** Records what has landed of these sessions and of those that they are stacked on. Says whether there was any. */
const recordArrivals = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    if (sessions.length === 0) return false
    const [store, remotes] = yield* Effect.all([SessionStore, Remotes])
    const known = new Set(sessions.map(({ id }) => id))
    const others = new Set(
      sessions.flatMap(({ stack }) => (stack?.landed === null && !known.has(stack.parent) ? [stack.parent] : []))
    )
    const parents = yield* Effect.allSuccesses([...others].map(store.read))
    const found = yield* remotes.arrivals([...parents, ...sessions.filter(({ origin }) => origin === "dispatched")])
    // Whoever is moving a base, or finishes that after a kill, records what landed.
    if (found.length === 0 || (yield* (yield* Landing).unfinished) !== null) return false
    yield* Effect.forEach(found, (arrival) => recordArrival(arrival, "user"))
    return true
  })

/** How deep a stack is followed in one reading. */
const mostRounds = 8

/**
 * The same records, brought up to date with what the user has merged, rebased or fetched. If that fails, a reader goes
 * on with the records as they were. `stateOf` says how their landings stand, if that was found out on the way.
 */
export const withArrivals = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    let current = sessions
    // A session that has just moved off its parent may have landed too.
    const settle = Effect.gen(function* () {
      for (let round = 0; round < mostRounds; round++) {
        const idle = current.filter((one) => !inTurn(one) && !isUnstarted(one) && one.state.step === null)
        const stateOf = yield* landingStatesOf(current)
        if (!(yield* recordArrivals(idle.filter((one) => !stateOf(one).isAll)))) return stateOf
        current = yield* Effect.forEach(current, (one) => Effect.orElseSucceed(store.read(one.id), () => one))
      }
      return undefined
    })
    const stateOf = yield* logFailureAs("Looking for work that has landed", undefined)(settle)
    return { current, stateOf }
  })

/** Records any of a session's work that is on its base, or on the base's fetched upstream, as landed. Gives the record. */
export const withLandings = (id: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    let session = yield* store.read(id)
    yield* (yield* SessionWork).collect(session)
    for (let round = 0; round < mostRounds && (yield* recordArrivals([session])); round++) {
      session = yield* store.read(id)
    }
    return session
  })

/**
 * Whether all that an open session has committed has landed: by `merge`, by hand, or on a remote that has since been
 * fetched. Gives the branch that has it and the commit there, or null. It uses no network, and records what it finds.
 */
export const landingOf = Effect.fn("landingOf")(function* (id: SessionId) {
  const session = yield* withLandings(id)
  const [{ base }, { landed }] = [session, session.landing]
  if (landed === null || base === null || inTurn(session)) return null
  const [state] = yield* (yield* SessionWork).landingStates([session])
  return state?.isAll && state.revertedBy === null ? { branch: base, commit: landed.commit } : null
})

/** If the forge has merged the work, or reviewers changed it before they squashed it, only the forge can say that it has landed. */
export const withLatestLanding = (session: Session) =>
  Effect.gen(function* () {
    if (session.origin !== "dispatched") return session
    const { pullRequest, landed } = session.landing
    if (pullRequest?.state === "open" || (pullRequest?.state === "merged" && landed === null))
      yield* refreshPullRequest(session).pipe(Effect.timeout("15 seconds"), logFailure("Reading a pull request"))
    return yield* withLandings(session.id)
  })
