/** Finding the sessions whose records can't be used, and mending what can be mended. */
import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { rebuild } from "../../domain/record/identity.ts"
import { withFields } from "../../domain/record/session.ts"
import { type Damaged, Harnesses, Locks, SessionStore, StoreRepair } from "../../services/index.ts"
import { unknownHarness } from "../harness/registry.ts"
import { now } from "./change.ts"

/** The store's listing, in which a record that names no harness of this spex counts as damaged too. */
export const listRecords = Effect.gen(function* () {
  const [store, repairs, { rows }] = yield* Effect.all([SessionStore, StoreRepair, Harnesses])
  const { sessions, damaged } = yield* store.list
  const isKnown = (harness: string | undefined) => rows.some(({ id }) => id === harness)
  const strangers = yield* Effect.forEach(
    sessions.filter(({ launcher }) => !isKnown(launcher.harness)),
    (session) =>
      Effect.map(repairs.identity(session.id), (spare): Damaged => {
        // If the spare copy names an unknown harness too, another release of spex wrote both, and neither is garbled.
        const garbled = isKnown(spare?.launcher.harness)
        const identity = garbled ? spare : session
        return { id: session.id, error: unknownHarness(session), garbled, identity, nativeIds: [] }
      })
  )
  return { sessions: sessions.filter(({ launcher }) => isKnown(launcher.harness)), damaged: [...damaged, ...strangers] }
})

export const damageOf = (id: SessionId) =>
  Effect.gen(function* () {
    const { rows } = yield* Harnesses
    const sound = Effect.filterOrFail((yield* SessionStore).read(id), ({ launcher }) =>
      rows.some((row) => row.id === launcher.harness)
    )
    if (yield* Effect.isSuccess(sound)) return null
    return (yield* listRecords).damaged.find((one) => one.id === id) ?? null
  })

/** The record as it can be worked out again in full, or null. Guessing a launcher could loosen the worker's sandbox. */
export const mendedRecord = ({ id, garbled, identity }: Damaged) =>
  Effect.gen(function* () {
    const [store, { rows }] = yield* Effect.all([SessionStore, Harnesses])
    if (!garbled || identity === null || !rows.some((row) => row.id === identity.launcher.harness)) return null
    const readable = yield* Effect.orElseSucceed(store.read(id), () => null)
    return readable ? withFields(readable, identity) : rebuild(identity, (yield* store.salvage(id)).events, yield* now)
  })

const mendRecord = (id: SessionId) =>
  Effect.gen(function* () {
    const [locks, repairs] = yield* Effect.all([Locks, StoreRepair])
    yield* locks.acquireTicket(id)
    const damaged = yield* damageOf(id)
    const mended = damaged && (yield* mendedRecord(damaged))
    if (mended !== null) yield* repairs.replace(mended)
  }).pipe(Effect.scoped)

/** The sessions whose timelines are damaged, each with what is wrong. */
export const damagedTimelines = (ids: ReadonlyArray<SessionId>) =>
  Effect.flatMap(SessionStore, (store) =>
    Effect.forEach(ids, (id) =>
      store.salvage(id).pipe(
        Effect.map(({ damage }) => (damage === null ? [] : [{ id, damage }])),
        Effect.catchTag("UnknownSession", () => Effect.succeed([]))
      )
    )
  ).pipe(Effect.map((found) => found.flat()))

/** One session that can't be mended doesn't hold up the rest. The first failure is given at the end. */
export const mendAll = Effect.gen(function* () {
  const repairs = yield* StoreRepair
  const { sessions, damaged } = yield* listRecords
  const timelines = yield* damagedTimelines(sessions.map(({ id }) => id))
  const results = [
    ...(yield* Effect.forEach(damaged, ({ id }) => Effect.either(mendRecord(id)))),
    ...(yield* Effect.forEach(timelines, ({ id }) => Effect.either(repairs.mendTimeline(id))))
  ]
  for (const result of results) yield* result
})
