import { Effect, Schema, Struct } from "effect"
import type { ClosedView } from "../../domain/closing.ts"
import { textOption } from "../../domain/command.ts"
import type { FailedCommand } from "../../domain/errors/index.ts"
import { BadUsage } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { shortId } from "../../domain/naming.ts"
import type { Usage } from "../../domain/observation.ts"
import type { LandedChange } from "../../domain/record/landing-state.ts"
import type { Need } from "../../domain/record/need.ts"
import type { Phase } from "../../domain/record/phase.ts"
import { waitingSentence } from "../../domain/record/phase-text.ts"
import { isListed } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import { odditiesIn, phasesIn } from "../../domain/record/story.ts"
import type { StoredEvent } from "../../domain/record/timeline.ts"
import { accountOf, logOf } from "../../domain/record/timeline.ts"
import { isWorking, type SessionView, waitingByAwaited } from "../../domain/record/view.ts"
import { workingMillis } from "../../domain/record/working-time.ts"
import { parseTime } from "../../formats/point-in-time.ts"
import { Archive, logFailureAs, SessionStore } from "../../services/index.ts"
import { closedViews, readArchives } from "../observe/closed.ts"
import { usagesOf } from "../observe/pulse.ts"
import { pickUpPullRequests, reconcile } from "../observe/reconcile.ts"
import { onFailingBase } from "../records/base-results.ts"
import { now } from "../records/change.ts"
import { listRecords } from "../records/damage.ts"
import { queuePause } from "../records/queue-files.ts"

export interface ReportEntry
  extends Pick<
    SessionView,
    | "id"
    | "title"
    | "status"
    | "phase"
    | "proposal"
    | "base"
    | "landed"
    | "check"
    | "checkIsOld"
    | "waitingFor"
    | "holds"
    | "need"
    | "reverted"
    | "pullRequest"
  > {
  /** What the session needs a person for, or its note. */
  readonly reason: string | null
  readonly isClosed: boolean
  /** Its last landing: the base's commit, when, how much it changed, and the worker's notes on it, oldest first. */
  readonly landing: {
    readonly commit: string
    readonly at: string
    readonly size: LandedChange["size"] | null
    readonly account: ReadonlyArray<string>
    /** The session has gone on since. */
    readonly hasMore: boolean
  } | null
  /** A sentence for each thing that did not go smoothly. */
  readonly oddities: ReadonlyArray<string>
  /** Each phase that it has been in, with when that began. */
  readonly phases: ReadonlyArray<{ readonly name: Phase["name"]; readonly at: string }>
  /** The sessions that can't go on until its work has landed. */
  readonly awaitedBy: ReadonlyArray<Pick<SessionView, "id" | "title">>
  /** The runs of the check that failed, and then passed on the same commit. */
  readonly flakes: ReadonlyArray<{ readonly command: string; readonly output: string }>
  /** What its reviewer said, oldest first. */
  readonly verdicts: ReadonlyArray<Omit<Extract<StoredEvent, { type: "verdict" }>, "type" | "by">>
  /** Null where the agent doesn't tell. Both figures are for the whole session. */
  readonly usage: Usage | null
  /** The time that the session spent in turns. */
  readonly seconds: number
}

/** A base on which the check fails, with work waiting for it. */
export interface FailingBase extends Omit<FailedCommand, "advice" | "cause"> {
  readonly base: string
  readonly commit: string
}

export interface Report {
  readonly since: string
  /** Why the queue is paused. */
  readonly paused: string | null
  readonly failingBases: ReadonlyArray<FailingBase>
  /** A session that has landed work and gone on is here and in one of the other lists too. */
  readonly landed: ReadonlyArray<ReportEntry>
  /** Sessions that wait for a person, however long they have been waiting. */
  readonly needsYou: ReadonlyArray<ReportEntry>
  /** Running or queued. */
  readonly working: ReadonlyArray<ReportEntry>
  /** Closed without landing. */
  readonly closed: ReadonlyArray<ReportEntry>
}

type Timeline = ReadonlyArray<StoredEvent>

const dayMs = 86_400_000

/** For finished work, the events since the proposal say what the supervisor did with the work. */
const reasonFor = ({ status, note }: SessionView, events: Timeline) => {
  const since = status === "awaiting" ? events.slice(events.findLastIndex(({ type }) => type === "status") + 1) : []
  const told = logOf(since).flatMap((event) => {
    const isTold =
      event.type === "notice" || event.type === "held" || event.type === "pushed" || event.type === "pullRequest"
    return isTold && event.text ? [event.text] : []
  })
  return [...told, ...(note === null ? [] : [note])].join("\n") || null
}

const failingBasesOf = (sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    const failures = yield* onFailingBase(sessions)
    const byBase = new Map<string, FailingBase>()
    for (const { id, base } of sessions) {
      const failure = failures.get(id)
      if (failure && base !== null) byBase.set(base, { base, ...Struct.omit(failure, "times") })
    }
    return [...byBase.values()]
  })

const lastLandingOf = (view: SessionView, events: Timeline): ReportEntry["landing"] => {
  const [event, commit] = [events.findLast((one) => one.type === "landed"), view.landed ?? view.landedEarlier]
  if (commit === null && view.reverted === null) return null
  const account = event ? accountOf(events, { isToLand: false }) : []
  return {
    commit: commit ?? event?.commit ?? "",
    at: event?.at ?? view.updatedAt,
    size: event?.change?.size ?? null,
    account: account.length > 0 || view.note === null ? account : [view.note],
    hasMore: view.landedEarlier !== null
  }
}

const entryOf = (view: SessionView | ClosedView, events: Timeline, usage: Usage | null, time: string) => {
  const { id, title, status, phase, proposal, base, landed, check, waitingFor } = view
  const { createdAt, checkIsOld, holds, need, reverted, pullRequest } = view
  return {
    id,
    title,
    status,
    phase,
    proposal,
    base,
    landed,
    check,
    waitingFor,
    checkIsOld,
    holds,
    need,
    reverted,
    pullRequest,
    isClosed: "closed" in view,
    landing: lastLandingOf(view, events),
    oddities: odditiesIn(events),
    phases: phasesIn(createdAt, events, view),
    verdicts: events.flatMap((event) => (event.type === "verdict" ? [Struct.omit(event, "type", "by")] : [])),
    reason: reasonFor(view, events),
    flakes: events.flatMap((event) => (event.type === "flake" ? [Struct.pick(event, "command", "output")] : [])),
    usage,
    seconds: Math.round(workingMillis(createdAt, events, createdAt, time) / 1000)
  }
}

/** The sessions that wait, directly or not, for work that won't land until a person acts. */
const stuckBehind = (
  views: ReadonlyArray<SessionView>,
  waiting: ReadonlyMap<SessionId, ReadonlyArray<SessionView>>
) => {
  const causes = views.filter(({ need, phase }) => need !== null || phase.name === "reverted")
  const stuck = new Set(causes.flatMap(({ id }) => waiting.get(id) ?? []))
  for (const { id } of stuck) for (const one of waiting.get(id) ?? []) stuck.add(one)
  return stuck
}

const needOfStuck = ({ id, waitingFor }: SessionView): Need => ({
  kind: "behind",
  cause: `${waitingFor ? waitingSentence(waitingFor, String) : ""} That won't happen until you act.`,
  remedies: [{ action: "close", command: `spex session close ${shortId(id)}` }]
})

/** What has landed since a time, which is a day ago unless it is given, and how everything else stands. */
export const report = Effect.fn("report")(function* (options: { readonly since?: Date | undefined } = {}) {
  const [store, archive, time] = yield* Effect.all([SessionStore, Archive, now])
  const since = (options.since ?? new Date(Date.parse(time) - dayMs)).toISOString()
  const isLaunched = (one: Session) => one.origin === "dispatched" && isListed(one)
  const records = (yield* listRecords).sessions.filter(isLaunched)
  const open = yield* Effect.zipLeft(reconcile(records), pickUpPullRequests(records))
  const waiting = waitingByAwaited(open)
  const stuck = stuckBehind(open, waiting)
  const groups = { landed: [], needsYou: [], working: [], closed: [] } as Record<
    "landed" | "needsYou" | "working" | "closed",
    Array<ReportEntry>
  >

  const recent = (yield* readArchives).archived.filter(
    ({ session, closedAt }) => isLaunched(session) && closedAt >= since
  )
  for (const view of yield* closedViews(recent)) {
    const events = yield* archive.timeline(view.id).pipe(logFailureAs("Reading an archive", []))
    const entry = { ...entryOf(view, events, view.usage, view.closedAt), waitingFor: null, awaitedBy: [] }
    if (entry.landing !== null && entry.landing.at >= since) groups.landed.push(entry)
    if (entry.landing?.hasMore ?? true) groups.closed.push(entry)
  }

  const isOver = ({ phase }: SessionView) => phase.name === "landed" || phase.name === "reverted"
  const shown = open.filter((view) => !isOver(view) || view.updatedAt >= since)
  const shownIds = new Set(shown.map(({ id }) => id))
  const usageOf = yield* usagesOf(records.filter(({ id }) => shownIds.has(id)))
  for (const view of shown) {
    const story = yield* Effect.catchTag(store.salvage(view.id), "UnknownSession", () => Effect.succeed(null))
    if (story === null) continue
    const awaitedBy = (waiting.get(view.id) ?? []).map(({ id, title }) => ({ id, title }))
    const entry = { ...entryOf(view, story.events, usageOf(view.id), time), awaitedBy }
    if (entry.landing !== null && entry.landing.at >= since) groups.landed.push(entry)
    if (stuck.has(view)) groups.needsYou.push({ ...entry, need: needOfStuck(view) })
    else if (isWorking(view) || !isOver(view)) groups[view.need === null ? "working" : "needsYou"].push(entry)
  }

  const isPaused = open.some(({ waitingFor }) => waitingFor?.kind === "pause")
  groups.landed.sort((a, b) => ((a.landing?.at ?? "") < (b.landing?.at ?? "") ? -1 : 1))
  const paused = isPaused ? ((yield* queuePause.read)?.reason ?? null) : null
  return { since, paused, failingBases: yield* failingBasesOf(records), ...groups } satisfies Report
})

export const ReportOptions = Schema.Struct({
  since: textOption("--since <time>", "such as 8h, 18:00, yesterday or a date; a day ago by default")
})

/** `since` is written as for the command line. */
export const reportSince = ({ since: text }: typeof ReportOptions.Type) =>
  Effect.gen(function* () {
    const since = text === undefined ? undefined : parseTime(text, new Date(yield* now))
    if (since === null)
      return yield* new BadUsage({
        detail: `"${text}" is not a past time, such as 8h, 18:00, yesterday or 2030-01-31T18:00`
      })
    return yield* report({ since })
  })
