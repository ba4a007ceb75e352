import { shortened } from "../approval.ts"
import type { SpexError } from "../errors/index.ts"
import { retriedAs } from "../errors/index.ts"
import type { SessionId } from "../ids.ts"
import { count, shortId } from "../naming.ts"
import type { Pushed } from "../pull-request.ts"
import type { CheckResult, LandedChange, LandedWork, Outcome, SentBack } from "./landing-state.ts"
import { inTurn, isFinishDue, outcomeOf, turnStamp } from "./pending-work.ts"
import { phaseOf } from "./phase.ts"
import { comparePlaces } from "./place.ts"
import type { Session } from "./session.ts"
import type { Actor } from "./standing.ts"
import type { Transition } from "./transition.ts"
import { amend, amendWith, logged, remark, together, when } from "./transition.ts"

/** The transitions of what becomes of a session's work, and the order of the line to land. */

/** How often work goes back for a fault of the worker's, before a person is asked. */
export const mostSendBacks = 3

/** How the surroundings' faults are waited out: for about half an hour in all. */
export const patience = { attempts: 20, longestSeconds: 120 }

const setOutcome = (outcome: Outcome) =>
  amendWith((session) => ({ state: { step: null }, landing: { finishing: { turn: turnStamp(session), outcome } } }))

export const finishedAs = (outcome: Outcome) =>
  outcome.kind === "held"
    ? together(setOutcome(outcome), logged({ type: "held", by: "spex", holds: outcome.holds }))
    : setOutcome(outcome)

/** Puts the proposal back in line, as if it had just been made. */
export const finishAfresh = amend({ landing: { finishing: null } })

/** A forge that has asked to be left alone is. */
export const nextAttemptAt = (error: SpexError, attempts: number, at: string) =>
  (error._tag === "ForgeFailed" && error.limitedUntil) ||
  new Date(Date.parse(at) + Math.min(2 ** attempts, patience.longestSeconds) * 1000).toISOString()

export const blockedBy = (error: SpexError, attempts: number) => {
  const tries = attempts > patience.attempts ? ` It was tried ${attempts} times.` : ""
  const message = shortened(`Its work could not be finished.${tries} ${error.message}`)
  return setOutcome({ kind: "blocked", trouble: { tag: error._tag, message }, isWorkersFault: false })
}

/** A failure that is not the worker's. It is waited out if the taxonomy says so, and otherwise needs a person. */
export const finishingFailed =
  (error: SpexError): Transition =>
  (session, at) => {
    const [before, tag] = [outcomeOf(session), error._tag]
    const attempts = before?.kind === "delayed" ? before.attempts + 1 : 1
    if (retriedAs(error) === "never" || attempts > patience.attempts) return blockedBy(error, attempts)(session, at)
    const retryAt = nextAttemptAt(error, attempts, at)
    const trouble = { tag, message: shortened(error.summary) }
    return together(
      setOutcome({ kind: "delayed", attempts, retryAt, trouble }),
      when(() => attempts === 1, logged({ type: "delayed", by: "spex", ...trouble }))
    )(session, at)
  }

/** For a conflict, a failed check or a verdict that the worker can't be sent again. */
export const givenUpOn =
  (failure: Pick<SpexError, "_tag" | "summary">): Transition =>
  (session, at) => {
    const { timesSentBack } = session.landing
    const tries = timesSentBack > 0 ? ` It has gone back to the worker ${count(timesSentBack, "time")}.` : ""
    const trouble = { tag: failure._tag, message: shortened(`Its work can't land.${tries} ${failure.summary}`) }
    return setOutcome({ kind: "blocked", trouble, isWorkersFault: true })(session, at)
  }

/** A conflict is nobody's fault, unless it is with the very commit that the worker was sent back to merge. */
export const countsAgainstWorker = ({ landing: { sentBack } }: Session, { cause, onto }: SentBack) =>
  cause !== "conflict" || (sentBack?.cause === "conflict" && sentBack.onto === onto)

export const sendingBack = (sentBack: SentBack, by: Actor) =>
  together(
    amendWith((session) => {
      const counted = by === "spex" && countsAgainstWorker(session, sentBack) ? 1 : 0
      return { landing: { sentBack, timesSentBack: session.landing.timesSentBack + counted } }
    }),
    logged({ type: "sentBack", by, cause: sentBack.cause, branch: sentBack.into, conflicts: sentBack.conflicts })
  )

export const checkEnded = (result: Omit<CheckResult, "at">) =>
  amendWith((_, at) => ({ landing: { check: { ...result, at } } }))

/** `isAll` says that the session has committed nothing since `head`. The branch becomes its base. */
export const workLanded = (
  branch: string,
  landed: typeof LandedWork.Type,
  change: LandedChange | null,
  isAll: boolean,
  by: Actor
) =>
  together(
    when(
      ({ base, landing }) =>
        landing.landed?.head !== landed.head || landing.landed.commit !== landed.commit || base !== branch,
      amend({ base: branch, landing: { landed, sentBack: null } }),
      logged({ type: "landed", by, branch, ...landed, ...(change && { change }) })
    ),
    when(
      (session) => isAll && !inTurn(session) && outcomeOf(session)?.kind !== "landed",
      setOutcome({ kind: "landed" })
    )
  )

/** For a session that was stacked on `parent`. `own` is its own landing, if that went along with the parent's. */
export const moveOffParent = (parent: Session, own: typeof LandedWork.Type | null) => {
  const [{ id, base }, { landed }] = [parent, parent.landing]
  return together(
    amend({ base, stack: { parent: id, landed }, ...(own && { landing: { landed: own } }) }),
    remark(`${shortId(id)} ${landed ? "landed" : "was closed"}, so the base is now ${base ?? "none"}.`)
  )
}

/** What the remote and the forge have of the session. */
export const published = (what: Partial<Pick<Session["landing"], "pushed" | "pullRequest">>) => amend({ landing: what })

export const editPushed = (fields: Partial<Pushed>) =>
  amendWith(({ landing: { pushed } }) => pushed && { landing: { pushed: { ...pushed, ...fields } } })

export const commentsSent = (versions: ReadonlyArray<string>) =>
  amendWith(
    ({ landing: { pushed } }) =>
      pushed && { landing: { pushed: { ...pushed, sentComments: [...pushed.sentComments, ...versions] } } }
  )

export const commentsShown = (shownComments: ReadonlyArray<string>) =>
  when(
    ({ landing }) => (landing.pushed?.shownComments ?? []).join() !== shownComments.join(),
    editPushed({ shownComments })
  )

/** Work that was sent back keeps its place for as long as it is on its way here, and waits for nothing else. */
export const keepsItsPlace = (session: Session) => {
  if (session.landing.sentBack === null || session.instructions.finish !== "land") return false
  const phase = phaseOf(session)
  switch (phase.name) {
    case "queued":
    case "inLine":
      return phase.waitingFor.kind === "slot" || phase.waitingFor.kind === "check"
    case "preparing":
    case "working":
    case "checking":
    case "reviewing":
    case "landing":
      return true
    case "shipping":
    case "asking":
    case "failed":
    case "finished":
    case "held":
    case "landed":
    case "reverted":
      return false
  }
}

const isStackedOn = ({ stack, base }: Session, { id, branch }: Session) => stack?.parent === id && base === branch

/** The sessions whose work has to land before this one's, which changes `paths`. */
export const sessionsAhead = (session: Session, paths: ReadonlyArray<string>, all: ReadonlyArray<Session>) => {
  const changed = new Set(paths)
  const isEarlier = (other: Session) =>
    session.landing.sentBack === null || comparePlaces(other.queue.place, session.queue.place) < 0
  const goesFirst = (other: Session) =>
    other.base === session.base &&
    keepsItsPlace(other) &&
    isEarlier(other) &&
    other.landing.sentBack?.paths.some((path) => changed.has(path)) === true
  return all.filter((other) => other.id !== session.id && (isStackedOn(session, other) || goesFirst(other)))
}

/**
 * The work that can be checked now, in order: what was sent back, and then the oldest. `sessions` are oldest first, and
 * `onFailingBase` are those whose base still fails where it did.
 */
export const readyToFinish = (sessions: ReadonlyArray<Session>, now: string, onFailingBase: ReadonlySet<SessionId>) => {
  const isReady = (session: Session) => {
    const outcome = outcomeOf(session)
    if (
      session.state.step?.by === "user" ||
      onFailingBase.has(session.id) ||
      outcome?.kind === "reviewing" ||
      outcome?.kind === "shipping"
    )
      return false
    if (outcome?.kind === "delayed") return outcome.retryAt <= now
    const ahead = outcome?.kind === "behind" ? sessions.filter(({ id }) => outcome.sessions.includes(id)) : []
    return !ahead.some((other) => isStackedOn(session, other) || keepsItsPlace(other))
  }
  const ready = sessions.filter((session) => isFinishDue(session) && isReady(session))
  return [...ready.filter(({ landing }) => landing.sentBack), ...ready.filter(({ landing }) => !landing.sentBack)]
}
