import { Clock, Effect, Option, Record, Schema } from "effect"
import { option, switchOption } from "../../domain/command.ts"
import { hideEnded } from "../../domain/hide-ended.ts"
import type { SessionId } from "../../domain/ids.ts"
import { phaseWords } from "../../domain/record/phase-text.ts"
import { isListed } from "../../domain/record/reviewing.ts"
import { Status } from "../../domain/record/standing.ts"
import { logOf } from "../../domain/record/timeline.ts"
import type { SessionView } from "../../domain/record/view.ts"
import { select } from "../../domain/selector.ts"
import { Reporter, SessionStore } from "../../services/index.ts"
import { harnessOf } from "../harness/registry.ts"
import { listRecords } from "../records/damage.ts"
import { freshView } from "../records/views.ts"
import { findClosedId } from "./closed.ts"
import { pickUpPullRequests, reconcile } from "./reconcile.ts"

/**
 * Finds a session even if its record is damaged. An id, or a prefix as long as the one that `ls` prints, is found
 * without reading any record.
 */
export const findSessionId = Effect.fn("findSessionId")(function* (selector: string) {
  const store = yield* SessionStore
  const [id, rival] = selector.length < 6 ? [] : (yield* store.ids).filter((one) => one.startsWith(selector))
  if (id !== undefined && rival === undefined) return id
  const { sessions, damaged } = yield* store.list
  return (yield* select([...sessions.filter(isListed), ...damaged.map((one) => one.identity ?? one)], selector)).id
})

export const findSession = (selector: string) =>
  Effect.flatMap(SessionStore, (store) => Effect.flatMap(findSessionId(selector), store.read))

const phaseNames = Record.keys(phaseWords).filter((name) => !Schema.is(Status)(name))

export const ListOptions = Schema.Struct({
  all: switchOption("--all", "include self-started sessions that ended a while ago"),
  status: option(
    "--status <status>",
    "only those with this status, or in this phase; repeat it for more",
    Schema.Array(Schema.Literal(...Status.literals, ...phaseNames))
  )
})
export type ListOptions = typeof ListOptions.Type

export const hasStatus =
  (wanted: ListOptions["status"]) =>
  ({ status, phase }: SessionView) =>
    wanted?.some((one) => one === status || one === phase.name) ?? true

/** An open session comes first, so a closed one never takes a selector from it. */
export const findOpenOrClosedId = (selector: string) =>
  Effect.catchTag(findSessionId(selector), "UnknownSession", () => findClosedId(selector))

/** Without `all`, self-started sessions that have ended are left out, but for the latest few. */
export const listSessions = Effect.fn("listSessions")(function* ({ all, status }: ListOptions = {}) {
  const { sessions: records, damaged } = yield* listRecords
  const sessions = records.filter(isListed)
  const corrupt = damaged.map(({ error }) => error)
  const views = yield* Effect.zipLeft(reconcile(sessions), pickUpPullRequests(sessions))
  const shown = all ? views : hideEnded(views, sessions, yield* Clock.currentTimeMillis)
  return { sessions: shown.filter(hasStatus(status)), corrupt }
})

export const showSession = Effect.fn("showSession")(function* (id: SessionId) {
  const session = yield* Effect.tap((yield* SessionStore).read(id), harnessOf)
  return (yield* Effect.zipLeft(reconcile([session]), pickUpPullRequests([session])))[0] ?? (yield* freshView(session))
})

/** The note conversation, including a failed turn that nobody had noticed yet. Damage is reported and left out. */
export const conversation = Effect.fn("conversation")(function* (id: SessionId) {
  const { notice } = yield* Reporter
  yield* Effect.catchTag(showSession(id), "RecordCorrupt", ({ message }) => notice(`spex: ${message}`))
  const { events, damage } = yield* (yield* SessionStore).salvage(id)
  if (damage !== null) yield* notice(`spex: ${damage.message}`)
  const session = yield* Effect.option((yield* SessionStore).read(id))
  return logOf(events, Option.getOrUndefined(session)?.agent)
})
