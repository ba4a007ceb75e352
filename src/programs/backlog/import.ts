import { Effect, Either, Schema, Struct } from "effect"
import { switchOption, textOption } from "../../domain/command.ts"
import type { SpexError } from "../../domain/errors/index.ts"
import { BacklogInvalid, BadUsage } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { headline } from "../../domain/naming.ts"
import { promise } from "../../domain/record/outbox.ts"
import { comparePlaces } from "../../domain/record/place.ts"
import { enqueue } from "../../domain/record/steps.ts"
import { together } from "../../domain/record/transition.ts"
import type { SessionView } from "../../domain/record/view.ts"
import { Images } from "../../services/images.ts"
import { HookPlane, Locks, Processes, SessionStore, Supervisor } from "../../services/index.ts"
import { pinSettings } from "../config/pin.ts"
import { now } from "../records/change.ts"
import { viewsOf } from "../records/views.ts"
import { freshIds, TaskOptions, termsFor, withClaim } from "../session/starting/terms.ts"
import { requireUnclaimed } from "../specs/nodes/claim.ts"
import { forerunnersFirst, makeResolver, type Task } from "./after.ts"
import { importedBefore, recordingImport } from "./imported.ts"
import type { Wanted } from "./sources.ts"
import { fromIssues, fromList } from "./sources.ts"

export const ImportRequest = Schema.Struct({
  /** A Markdown list, and what errors call it. */
  list: Schema.optional(Schema.String),
  fileName: Schema.optional(Schema.String),
  issues: textOption("--issues <label>", "take the forge's open issues that have this label, instead of a list"),
  /** The keys of the tasks to take, as a dry run gave them, in the order that they are to have. */
  only: Schema.optional(Schema.Array(Schema.String)),
  dryRun: switchOption("--dry-run", "only show the tasks"),
  ...TaskOptions.fields
})
export type ImportRequest = typeof ImportRequest.Type

export interface PlannedTask {
  readonly key: string
  readonly title: string
  readonly prompt: string
  /** The titles of the tasks that it waits for. */
  readonly after: ReadonlyArray<string>
  readonly issue: SessionView["issue"]
}

export interface Imported {
  /** In the order of the queue. `sessions` is empty for a dry run. */
  readonly tasks: ReadonlyArray<PlannedTask>
  readonly sessions: ReadonlyArray<SessionView>
  /** The open items that an earlier import has made sessions of. */
  readonly skipped: ReadonlyArray<{ readonly title: string; readonly id: SessionId }>
}

/** Names an item's failure by its line. */
const about = ({ where }: Wanted) =>
  Effect.mapError(({ summary: detail }: SpexError) => new BacklogInvalid({ where, detail }))

const requireDistinct = (open: ReadonlyArray<Wanted>) => {
  const seen = new Map<string, Wanted>()
  for (const one of open) {
    const twin = seen.get(one.key)
    if (twin && one.key !== "")
      return new BacklogInvalid({ where: one.where, detail: `it has the same first line as ${twin.where}` })
    seen.set(one.key, one)
  }
  return Effect.void
}

/** Queues each open item of a list, or each issue with a label. If any of them is bad, it queues none. */
export const importTasks = Effect.fn("importTasks")(function* (request: ImportRequest) {
  const { list, issues, only, fileName = "The list" } = request
  if ((list === undefined) === (issues === undefined))
    return yield* new BadUsage({ detail: "Give either a file or --issues" })
  const [store, terms, time] = yield* Effect.all([SessionStore, termsFor(request), now])
  const launcher = { ...terms.launcher, command: yield* (yield* Processes).resolve(terms.launcher.command) }
  const items = list === undefined ? yield* fromIssues(issues ?? "", terms.base) : yield* fromList(list, fileName)
  const places = new Map(only?.map((key, place) => [key, place]))
  const open = items
    .filter(({ isDone, key }) => !isDone && (only === undefined || places.has(key)))
    .sort((a, b) => (places.get(a.key) ?? 0) - (places.get(b.key) ?? 0))
  const tooMany = open[limits.importedTasks]
  if (tooMany)
    return yield* new BacklogInvalid({
      where: tooMany.where,
      detail: `one import takes ${limits.importedTasks.toLocaleString("en")} tasks at most`
    })
  yield* requireDistinct(open)

  yield* (yield* Locks).lock("claims", "1 minute")
  const before = yield* importedBefore
  const unmade = open.filter(({ key }) => !before.has(key))
  const ids = yield* freshIds(unmade.length)
  const fresh = unmade.map((one, index): Task => ({ ...one, id: ids[index] ?? "" }))
  const [resolve, claims, images] = [makeResolver(items, fresh, before), new Map<string, Task>(), yield* Images]

  const recordOf = (task: Task, index: number) =>
    Effect.gen(function* () {
      const { id, source } = task
      yield* checkText("item", task.prompt, limits.messageCharacters)
      // An issue's brackets were not written with this project's specs in mind.
      const { text, node } =
        source.kind === "list" ? yield* withClaim(task.prompt, terms.specs) : { text: task.prompt, node: null }
      const rival = node && claims.get(node)
      if (rival) return yield* new BadUsage({ detail: `it claims [[${node}]], as ${rival.where} does` })
      if (node) yield* Effect.tap(requireUnclaimed(node), () => claims.set(node, task))
      const named = [terms, ...(yield* Effect.forEach(task.after, (name) => resolve(name, task))).flat()]
      const all = (field: "after" | "followed") => [...new Set(named.flatMap((one) => one[field]))]
      const queue = { place: [...(terms.place ?? [Date.parse(time)]), index], followed: all("followed") }
      const draft = terms.draft(
        { id, title: headline(task.title), launcher, node, source, queue, instructions: { after: all("after") } },
        time
      )
      return { draft, text, key: task.key }
    }).pipe(about(task))
  const drafts = yield* Effect.forEach(fresh, recordOf)
  const order = yield* Either.mapLeft(
    forerunnersFirst(drafts.map(({ draft }) => draft)),
    (id) =>
      new BacklogInvalid({ where: fresh.find((one) => one.id === id)?.where ?? "", detail: "it would wait for itself" })
  )

  const texts = new Map(drafts.map(({ draft, text }) => [draft.id, text]))
  const awaited = drafts.flatMap(({ draft }) => draft.instructions.after).filter((id) => !texts.has(id))
  const titles = new Map(
    [...drafts.map(({ draft }) => draft), ...(yield* Effect.forEach(new Set(awaited), store.read))].map(
      ({ id, title }) => [id, title]
    )
  )
  const tasks = drafts.map(
    ({ draft, text, key }): PlannedTask => ({
      ...{ key, title: draft.title, prompt: text, after: draft.instructions.after.map((id) => titles.get(id) ?? id) },
      issue: draft.source?.kind === "issue" ? Struct.omit(draft.source, "kind") : null
    })
  )
  const skipped = open.flatMap(({ key, title }) =>
    before.has(key) ? [{ title: headline(title), id: before.get(key) ?? "" }] : []
  )
  if (request.dryRun || fresh.length === 0) return { tasks, skipped, sessions: [] } satisfies Imported

  yield* (yield* HookPlane).install
  yield* pinSettings(terms.config)

  const records = yield* Effect.forEach(order, (session) =>
    Effect.gen(function* () {
      const { id } = session
      const kept = yield* Effect.forEach(terms.images, (data) => images.keep(id, data))
      return (
        together(promise({ id, text: texts.get(id) ?? "", images: kept }), enqueue)(session, time) ?? {
          session,
          events: []
        }
      )
    })
  )
  yield* Effect.uninterruptible(recordingImport(before, fresh, store.createAll(records)))
  yield* (yield* Supervisor).ensure
  const sessions = records.map(({ session }) => session).sort((a, b) => comparePlaces(a.queue.place, b.queue.place))
  return { tasks, skipped, sessions: yield* viewsOf(sessions, () => null) } satisfies Imported
}, Effect.scoped)
