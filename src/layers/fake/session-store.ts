import { Effect, Either, Layer, Queue } from "effect"
import { RecordCorrupt, StoreFailed } from "../../domain/errors/index.ts"
import { type Identity, identityOf } from "../../domain/identity.ts"
import type { TimelineEvent } from "../../domain/session.ts"
import { SessionStore } from "../../services/index.ts"
import { type Entry, makeStore } from "../store/make.ts"
import type { World } from "./world.ts"

export const fakeStoreState = () => ({
  entries: new Map<string, Entry>(),
  timelines: new Map<string, ReadonlyArray<TimelineEvent>>(),
  locks: new Map<string, Set<string>>(),
  identities: new Map<string, Identity>(),
  corrupt: new Set<string>(),
  /** The sessions whose timelines have lost events. */
  corruptTimelines: new Set<string>(),
  /** This many commits from now on fail. */
  failingWrites: 0
})

export const SessionStoreFake = ({ store, git, step }: World) => {
  const watchers = new Set<Queue.Queue<void>>()
  const changed = () => {
    for (const watcher of watchers) watcher.unsafeOffer()
  }
  const load = (id: string) => {
    if (store.corrupt.has(id))
      return Either.left(new RecordCorrupt({ file: `${id}.json`, detail: "it is not valid JSON" }))
    const entry = store.entries.get(id)
    return entry === undefined ? null : Either.right(entry)
  }

  return Layer.effect(
    SessionStore,
    makeStore({
      locks: {
        claim: (name, holder) =>
          Effect.sync(() => !store.locks.has(name) && Boolean(store.locks.set(name, new Set([holder])))),
        names: Effect.sync(() => [...store.locks.keys()]),
        holders: (name) => Effect.sync(() => [...(store.locks.get(name) ?? [])]),
        add: (name, holder) => Effect.sync(() => void store.locks.get(name)?.add(holder)),
        drop: (name, holder) =>
          Effect.sync(() => {
            store.locks.get(name)?.delete(holder)
            if (store.locks.get(name)?.size === 0) store.locks.delete(name)
          })
      },
      ids: Effect.map(step("store.ids"), () => [...new Set([...store.entries.keys(), ...store.corrupt])]),
      load: (ids) => Effect.sync(() => ids.map(load)),
      idOfNative: (nativeId) =>
        Effect.sync(
          () => [...store.entries.values()].findLast(({ session }) => session.nativeId === nativeId)?.session.id ?? null
        ),
      commit: (_, { session, events }, pending) =>
        Effect.flatMap(step("store.commit"), () => {
          if (store.failingWrites > 0) {
            store.failingWrites--
            return new StoreFailed({ path: `${session.id}.json`, detail: "no space left on device" })
          }
          const timeline = [...(store.timelines.get(session.id) ?? []), ...events]
          store.timelines.set(session.id, timeline)
          store.identities.set(session.id, identityOf(session))
          store.corrupt.delete(session.id)
          store.entries.set(session.id, { session, pending, timelineLength: timeline.length })
          return Effect.sync(changed)
        }),
      events: (id) =>
        Effect.sync(() => ({
          events: store.timelines.get(id) ?? [],
          damage: store.corruptTimelines.has(id)
            ? new RecordCorrupt({ file: `${id}.jsonl`, detail: "it is cut short" })
            : null
        })),
      identity: (id) => Effect.sync(() => store.identities.get(id) ?? null),
      evidence: (id) =>
        Effect.sync(() => {
          const nativeId = store.entries.get(id)?.session.nativeId
          return { garbled: true, nativeIds: nativeId ? [nativeId] : [] }
        }),
      keep: (id, file) => Effect.succeed(`damaged/${id}/${file}`),
      rewrite: ({ id }, events) =>
        Effect.sync(() => {
          store.timelines.set(id, events)
          store.corruptTimelines.delete(id)
          return events.length
        }),
      erase: (id) =>
        Effect.map(step("store.erase"), () => {
          for (const kept of [store.entries, store.timelines, store.identities, store.corrupt, store.corruptTimelines])
            kept.delete(id)
          changed()
        }),
      worktrees: Effect.sync(() => [...git.worktrees.keys()]),
      destroy: Effect.sync(() => Boolean(Object.assign(store, fakeStoreState()))),
      changes: Effect.acquireRelease(
        Effect.tap(Queue.sliding<void>(1), (queue) => watchers.add(queue)),
        (queue) => Effect.sync(() => watchers.delete(queue))
      ).pipe(Effect.map(Queue.take))
    })
  )
}
