import { Context, Effect, Either, Layer, Queue } from "effect"
import { RecordCorrupt, StoreFailed } from "../../domain/errors/index.ts"
import { identityOf } from "../../domain/record/identity.ts"
import type { Change } from "../../domain/record/transition.ts"
import { Locks, SessionStore, StoreRepair } from "../../services/index.ts"
import type { Entry } from "../store/backing.ts"
import { makeStore } from "../store/make.ts"
import { fakeStoreState } from "./state.ts"
import type { World } from "./world.ts"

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

  const commit = ({ session, events }: Change, pending: Entry["pending"]) =>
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
    })

  return Layer.effectContext(
    makeStore({
      locks: {
        take: (name, holder) =>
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
          () =>
            [...store.entries.values()].findLast(({ session }) => session.agent.nativeId === nativeId)?.session.id ??
            null
        ),
      createAll: (changes) => Effect.forEach(changes, (change) => commit(change, null), { discard: true }),
      commit: (_, change, pending) => commit(change, pending),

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
          const nativeId = store.entries.get(id)?.session.agent.nativeId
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
    }).pipe(
      Effect.map((made) =>
        Context.make(SessionStore, made.store).pipe(
          Context.add(Locks, made.locks),
          Context.add(StoreRepair, made.repairs)
        )
      )
    )
  )
}
