/** Recording that work has landed, whether spex merged it or found it on the base. */
import { Effect } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { inTurn } from "../../../domain/lifecycle.ts"
import { shortId } from "../../../domain/naming.ts"
import type { Session } from "../../../domain/session.ts"
import { amend, note, when } from "../../../domain/transition.ts"
import { type Arrival, Git, logFailure, Remotes, SessionStore } from "../../../services/index.ts"
import { change } from "../../helpers/record.ts"
import { forgetSentBack } from "./sent-back.ts"

const standsOn = ({ stack, base }: Session, { id, branch }: Session) =>
  stack?.parent === id && (base === branch || base?.endsWith(`/${branch}`) === true)

/**
 * Moves the sessions that are stacked on `parent` to the parent's base. `parent.landed` is what that base has of the
 * parent.
 */
export const moveStacked = (parent: Session) =>
  Effect.gen(function* () {
    const { base, landed } = parent
    const { sessions } = yield* (yield* SessionStore).list
    for (const child of sessions.filter((one) => standsOn(one, parent))) {
      // Work that the child had landed on its parent's branch has landed with the parent.
      const wentAlong = landed && child.landed && (yield* (yield* Remotes).holds(landed.head, child.landed.commit))
      const move = when(
        (latest) => standsOn(latest, parent),
        amend({ base, stack: { parent: parent.id, landed } }),
        amend(wentAlong ? { landed: { head: child.landed.head, commit: landed.commit } } : {}),
        note(
          "notice",
          `${shortId(parent.id)} ${landed ? "landed" : "was closed"}, so the base is now ${base ?? "none"}.`
        )
      )
      yield* Effect.catchTag(change(child.id, move), "UnknownSession", "RecordCorrupt", () => Effect.void)
    }
  })

/**
 * The branch that took the work becomes the session's base, which is what its work is measured against. The record is
 * written last, so that whoever finds the landing after a kill moves the stacked sessions too.
 */
export const recordArrival = ({ sessionId, branch, head, commit }: Arrival) =>
  Effect.gen(function* () {
    const fields = { landed: { head, commit }, base: branch }
    yield* moveStacked({ ...(yield* (yield* SessionStore).read(sessionId)), ...fields })
    const isNews = ({ landed, base }: Session) => landed?.head !== head || landed.commit !== commit || base !== branch
    yield* change(
      sessionId,
      when(isNews, amend(fields), note("notice", `Landed on ${branch} as ${commit.slice(0, 12)}.`))
    )
  }).pipe(
    // A damaged record must not hold up other merges. Once it is mended, merging again finds that the work has landed.
    Effect.catchTag("UnknownSession", "RecordCorrupt", () => Effect.void),
    Effect.zipRight(forgetSentBack(sessionId))
  )

/** Records what has landed of these sessions and of those that they are stacked on. Says whether there was any. */
export const recordArrivals = (sessions: ReadonlyArray<Session>, where: { readonly local: boolean }) =>
  Effect.gen(function* () {
    const [store, remotes] = yield* Effect.all([SessionStore, Remotes])
    const known = new Set(sessions.map(({ id }) => id))
    const others = new Set(
      sessions.flatMap(({ stack }) => (stack?.landed === null && !known.has(stack.parent) ? [stack.parent] : []))
    )
    const parents = yield* Effect.allSuccesses([...others].map(store.read))
    const found = yield* remotes.arrivals(
      [...parents, ...sessions.filter(({ origin }) => origin === "dispatched")],
      where
    )
    yield* Effect.forEach(found, recordArrival)
    return found.length > 0
  })

/**
 * The same records, brought up to date with what the user has fetched. If that fails, a reader goes on with the records
 * as they were.
 */
export const withFetchedLandings = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    let current = sessions
    // A session that has just moved off its parent may have landed too.
    const settle = Effect.gen(function* () {
      for (let round = 0; round < mostRounds; round++) {
        if (
          !(yield* recordArrivals(
            current.filter((one) => !inTurn(one)),
            { local: false }
          ))
        )
          return
        current = yield* Effect.forEach(current, (one) => Effect.orElseSucceed(store.read(one.id), () => one))
      }
    })
    yield* logFailure("Looking for work that has landed on a remote")(settle)
    return current
  })

/** How deep a stack is followed in one reading. */
const mostRounds = 8

/** Records any of a session's work that is on its base, or on the base's fetched upstream, as landed. Gives the record. */
export const withLandings = (id: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    let session = yield* store.read(id)
    yield* (yield* Git).collect(session)
    for (let round = 0; round < mostRounds && (yield* recordArrivals([session], { local: true })); round++) {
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
  const { base, landed } = session
  if (landed === null || base === null || inTurn(session)) return null
  const [holds] = yield* (yield* Git).stillLanded([session])
  return holds ? { branch: base, commit: landed.commit } : null
})
