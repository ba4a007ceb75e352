import { Effect, Struct } from "effect"
import type { ClosedView } from "../../domain/closing.ts"
import type { FailedCommand } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Usage } from "../../domain/observation.ts"
import type { StoredEvent } from "../../domain/record/timeline.ts"
import { withText } from "../../domain/record/timeline.ts"
import { isWorking, type SessionView } from "../../domain/record/view.ts"
import { workingMillis } from "../../domain/record/working-time.ts"
import { Archive, logFailureAs, SessionStore } from "../../services/index.ts"
import { listClosed } from "../observe/closed.ts"
import { pulse } from "../observe/pulse.ts"
import { listSessions } from "../observe/sessions.ts"
import { onFailingBase } from "../records/base-results.ts"
import { now } from "../records/change.ts"
import { listRecords } from "../records/damage.ts"
import { queuePause } from "../records/queue-files.ts"

export interface ReportEntry
  extends Pick<
    SessionView,
    "id" | "title" | "status" | "phase" | "proposal" | "base" | "landed" | "check" | "waitingFor" | "holds"
  > {
  /** What the session needs a person for, or its note. */
  readonly reason: string | null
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

const landedAt = (events: Timeline) => events.findLast(({ type }) => type === "landed")?.at

/** For finished work, the events since the proposal say what the supervisor did with the work. */
const reasonFor = ({ status, note }: SessionView, events: Timeline) => {
  const since = status === "awaiting" ? events.slice(events.findLastIndex(({ type }) => type === "status") + 1) : []
  const told = since.map(withText).flatMap((event) => {
    const isTold =
      event.type === "notice" || event.type === "held" || event.type === "pushed" || event.type === "pullRequest"
    return isTold && event.text ? [event.text] : []
  })
  return [...told, ...(note === null ? [] : [note])].join("\n") || null
}

const failingBases = Effect.gen(function* () {
  const { sessions } = yield* listRecords
  const failures = yield* onFailingBase(sessions)
  const byBase = new Map<string, FailingBase>()
  for (const { id, base } of sessions) {
    const failure = failures.get(id)
    if (failure && base !== null) byBase.set(base, { base, ...Struct.omit(failure, "times") })
  }
  return [...byBase.values()]
})

const entryOf = (view: SessionView, events: Timeline, usage: Usage | null, time: string): ReportEntry => {
  const { createdAt } = view
  const seconds = Math.round(workingMillis(createdAt, events, createdAt, time) / 1000)
  return {
    ...Struct.pick(
      view,
      "id",
      "title",
      "status",
      "phase",
      "proposal",
      "base",
      "landed",
      "check",
      "waitingFor",
      "holds"
    ),
    verdicts: events.flatMap((event) => (event.type === "verdict" ? [Struct.omit(event, "type", "by")] : [])),
    reason: reasonFor(view, events),
    flakes: events.flatMap((event) => (event.type === "flake" ? [Struct.pick(event, "command", "output")] : [])),
    usage,
    seconds
  }
}

const usageOf = (id: SessionId) =>
  Effect.map(pulse(id), ({ usage }) => usage).pipe(
    Effect.timeout("20 seconds"),
    logFailureAs("Reading a session's usage", null)
  )

/** What has landed since a time, which is a day ago unless it is given, and how everything else stands. */
export const report = Effect.fn("report")(function* (options: { readonly since?: Date | undefined } = {}) {
  const [store, time] = yield* Effect.all([SessionStore, now])
  const since = (options.since ?? new Date(Date.parse(time) - dayMs)).toISOString()
  type Group = Exclude<keyof Report, "since" | "paused" | "failingBases">

  const ofOpen = (view: SessionView) =>
    Effect.gen(function* () {
      if (view.landed !== null && view.updatedAt < since) return []
      const { events } = yield* store.salvage(view.id)
      const hasLanded = view.phase.name === "landed"
      if (hasLanded && (landedAt(events) ?? view.updatedAt) < since) return []
      const group: Group = isWorking(view) ? "working" : hasLanded ? "landed" : "needsYou"
      return [{ group, entry: entryOf(view, events, view.nativeId === null ? null : yield* usageOf(view.id), time) }]
    }).pipe(Effect.catchTag("UnknownSession", () => Effect.succeed([])))

  const ofClosed = (view: ClosedView) =>
    Effect.gen(function* () {
      const events = yield* (yield* Archive).timeline(view.id).pipe(logFailureAs("Reading an archive", []))
      if (view.landed !== null && (landedAt(events) ?? view.closedAt) < since) return []
      const group: Group = view.landed === null ? "closed" : "landed"
      return [{ group, entry: entryOf({ ...view, waitingFor: null }, events, view.usage, view.closedAt) }]
    })

  const isLaunched = ({ origin }: SessionView) => origin === "dispatched"
  const open = (yield* listSessions()).sessions.filter(isLaunched)
  const closed = (yield* listClosed).sessions.filter((one) => isLaunched(one) && one.closedAt >= since)
  const entries = [
    ...(yield* Effect.forEach(closed, ofClosed)),
    ...(yield* Effect.forEach(open, ofOpen, { concurrency: 4 }))
  ].flat()
  const inGroup = (name: Group) => entries.flatMap(({ group, entry }) => (group === name ? [entry] : []))
  const isPaused = open.some(({ waitingFor }) => waitingFor?.kind === "pause")
  return {
    since,
    paused: isPaused ? ((yield* queuePause.read)?.reason ?? null) : null,
    failingBases: yield* failingBases,
    landed: inGroup("landed"),
    needsYou: inGroup("needsYou"),
    working: inGroup("working"),
    closed: inGroup("closed")
  } satisfies Report
})
