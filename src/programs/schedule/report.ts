import { Effect } from "effect"
import type { ClosedView } from "../../domain/closing.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Usage } from "../../domain/observation.ts"
import type { TimelineEvent } from "../../domain/session.ts"
import { isWorking, type SessionView } from "../../domain/view.ts"
import { workingMillis } from "../../domain/working-time.ts"
import { logFailureAs, SessionStore } from "../../services/index.ts"
import { queuePause } from "../helpers/queue-files.ts"
import { now } from "../helpers/record.ts"
import { closedConversation, listClosed } from "../observe/closed.ts"
import { pulse } from "../observe/pulse.ts"
import { listSessions } from "../observe/sessions.ts"

export interface ReportEntry
  extends Pick<SessionView, "id" | "title" | "status" | "proposal" | "base" | "landed" | "check" | "waitingFor"> {
  /** What the session needs a person for, or its note. */
  readonly reason: string | null
  /** Null where the agent doesn't tell. Both figures are for the whole session. */
  readonly usage: Usage | null
  /** The time that the session spent in turns. */
  readonly seconds: number
}

export interface Report {
  readonly since: string
  /** Why the queue is paused. */
  readonly paused: string | null
  readonly landed: ReadonlyArray<ReportEntry>
  /** Sessions that wait for a person, however long they have been waiting. */
  readonly needsYou: ReadonlyArray<ReportEntry>
  /** Running or queued. */
  readonly working: ReadonlyArray<ReportEntry>
  /** Closed without landing. */
  readonly closed: ReadonlyArray<ReportEntry>
}

type Timeline = ReadonlyArray<TimelineEvent>

const dayMs = 86_400_000

const landedAt = (events: Timeline) =>
  events.findLast((event) => event.type === "notice" && event.text?.startsWith("Landed on "))?.at

/** For finished work, the notices since the proposal say what the supervisor did with the work. */
const reasonFor = ({ status, note }: SessionView, events: Timeline) => {
  const since = events.slice(events.findLastIndex(({ type }) => type === "status") + 1)
  const notices = status === "awaiting" ? since.flatMap((event) => (event.type === "notice" && event.text) || []) : []
  return (
    [...notices.filter((text) => !text.startsWith("Landed on ")), ...(note === null ? [] : [note])].join("\n") || null
  )
}

const entryOf = (view: SessionView, events: Timeline, usage: Usage | null, time: string): ReportEntry => {
  const { id, title, status, proposal, base, landed, check, waitingFor, createdAt } = view
  const seconds = Math.round(workingMillis(createdAt, events, createdAt, time) / 1000)
  return {
    id,
    title,
    status,
    proposal,
    base,
    landed,
    check,
    waitingFor,
    reason: reasonFor(view, events),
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
  type Group = Exclude<keyof Report, "since" | "paused">

  const ofOpen = (view: SessionView) =>
    Effect.gen(function* () {
      if (view.landed !== null && view.updatedAt < since) return []
      const { events } = yield* store.salvage(view.id)
      const hasLanded = view.landed !== null && view.status === "awaiting"
      if (hasLanded && (landedAt(events) ?? view.updatedAt) < since) return []
      const group: Group = isWorking(view) ? "working" : hasLanded ? "landed" : "needsYou"
      return [{ group, entry: entryOf(view, events, view.nativeId === null ? null : yield* usageOf(view.id), time) }]
    }).pipe(Effect.catchTag("UnknownSession", () => Effect.succeed([])))

  const ofClosed = (view: ClosedView) =>
    Effect.gen(function* () {
      const events = yield* closedConversation(view.id).pipe(logFailureAs("Reading an archive", []))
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
    landed: inGroup("landed"),
    needsYou: inGroup("needsYou"),
    working: inGroup("working"),
    closed: inGroup("closed")
  } satisfies Report
})
