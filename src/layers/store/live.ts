import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect, Either, Queue } from "effect"
import { RecordCorrupt, StoreFailed } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { projectFile, runFolder, worktreesFolder } from "../../domain/state-paths.ts"
import { Installation, Locks, logFailure, Project, SessionStore, StoreRepair } from "../../services/index.ts"
import { removeEmptyFolders } from "../files.ts"
import { live } from "../live.ts"
import {
  detailOf,
  listFolder,
  makePrivateFolder,
  onStore,
  readText,
  syncAll,
  syncFolder,
  writeAtomic,
  writeIfChanged
} from "../node/disk.ts"
import { deleteTrees } from "../node/tree.ts"
import type { Backing, Entry } from "./backing.ts"
import {
  identityFile,
  identityText,
  indexedNativeIds,
  isGarbled,
  keepDamaged,
  nativeFile,
  readIdentity,
  saveIdentity,
  textIfReadable
} from "./evidence.ts"
import { withdrawSkip, withHints } from "./hints.ts"
import { lockFolders } from "./lock-folders.ts"
import { makeStore } from "./make.ts"
import { decodeRecord, encodeRecord } from "./record-file.ts"
import { appendEvents, readEvents, rewriteEvents, timelineText } from "./timeline-file.ts"

const onDisk = (home: string, stateDir: string): Backing => {
  const records = join(stateDir, "sessions")
  const recordFile = (id: SessionId) => join(records, `${id}.json`)
  const timelineFile = (id: SessionId) => join(runFolder(stateDir, id), "timeline.jsonl")

  /** The supervisor and the dashboard read every record after each write, and all but one of them are as they were. */
  const decoded = new Map<SessionId, { readonly text: string; readonly entry: Either.Either<Entry, string> }>()

  const decode = (id: SessionId, text: string) => {
    const known = decoded.get(id)
    if (known?.text === text) return known.entry
    const entry = decodeRecord(text, () => textIfReadable(join(runFolder(stateDir, id), "sent-back.json")))
    decoded.set(id, { text, entry })
    return entry
  }

  const load = (id: SessionId): Either.Either<Entry, RecordCorrupt> | null => {
    const file = recordFile(id)
    const text = Either.try({ try: () => readText(file), catch: detailOf })
    if (Either.isRight(text) && text.right === null) return null
    return Either.flatMap(text, (json) => decode(id, json ?? "")).pipe(
      Either.filterOrLeft(
        ({ session }) => session.id === id,
        () => "its id is not its file's name"
      ),
      Either.mapLeft((detail) => new RecordCorrupt({ file, detail }))
    )
  }

  return {
    locks: lockFolders(join(stateDir, "locks")),
    ids: onStore(records, () => {
      const ids = listFolder(records).flatMap((name) => /^([^.].*)\.json$/.exec(name)?.[1] ?? [])
      const present = new Set(ids)
      for (const id of decoded.keys()) if (!present.has(id)) decoded.delete(id)
      return ids
    }),
    load: (ids) => Effect.sync(() => ids.map(load)),
    idOfNative: (nativeId) => onStore(stateDir, () => readText(nativeFile(stateDir, nativeId))),
    commit: (previous, { session, events }, pending) =>
      onStore(recordFile(session.id), () => {
        const timelineLength = appendEvents(timelineFile(session.id), previous?.timelineLength ?? 0, events)
        saveIdentity(stateDir, session)
        if (session.agent.nativeId !== null && session.agent.nativeId !== previous?.session.agent.nativeId) {
          writeIfChanged(nativeFile(stateDir, session.agent.nativeId), session.id)
        }
        if (previous === null) makePrivateFolder(records)
        withHints(home, previous?.session ?? null, session, () =>
          writeAtomic(recordFile(session.id), encodeRecord({ session, timelineLength, pending }))
        )
      }),
    // The spare identity is not synced, since any later write of the record mends it.
    createAll: (changes) => {
      const ids = changes.map(({ session }) => session.id)
      const draftOf = (id: SessionId) => join(runFolder(stateDir, id), "record.tmp")
      const write = onStore(stateDir, () => {
        for (const { session, events } of changes) {
          const [{ id }, timeline, mode] = [session, timelineText(events), { mode: 0o600 }]
          makePrivateFolder(runFolder(stateDir, id))
          fs.writeFileSync(timelineFile(id), timeline, mode)
          fs.writeFileSync(identityFile(stateDir, id), identityText(session), mode)
          fs.writeFileSync(
            draftOf(id),
            encodeRecord({ session, timelineLength: Buffer.byteLength(timeline), pending: null }),
            mode
          )
        }
        makePrivateFolder(records)
      })
      const written = [
        ...ids.flatMap((id) => [timelineFile(id), draftOf(id), runFolder(stateDir, id)]),
        runFolder(stateDir, "")
      ]
      const discard = Effect.sync(() => {
        for (const id of ids) fs.rmSync(runFolder(stateDir, id), { recursive: true, force: true })
      })
      return Effect.zipRight(
        Effect.tapError(Effect.zipRight(write, syncAll(written)), () => discard),
        onStore(records, () => {
          for (const id of ids) fs.renameSync(draftOf(id), recordFile(id))
          syncFolder(records)
        })
      )
    },

    events: (id, committed) => Effect.sync(() => readEvents(timelineFile(id), committed)),
    identity: (id) => Effect.sync(() => readIdentity(stateDir, id)),
    evidence: (id) =>
      onStore(stateDir, () => ({ garbled: isGarbled(recordFile(id)), nativeIds: indexedNativeIds(stateDir, id) })),
    keep: (id, file) =>
      onStore(stateDir, () => keepDamaged(stateDir, id, file === "record" ? recordFile(id) : timelineFile(id))),
    rewrite: (session, events) =>
      onStore(timelineFile(session.id), () => {
        withdrawSkip(home, session)
        return rewriteEvents(timelineFile(session.id), events)
      }),
    erase: (id) =>
      onStore(recordFile(id), () => {
        const session = Either.getOrNull(load(id) ?? Either.left(null))?.session ?? null
        withHints(home, session, null, () => fs.rmSync(recordFile(id), { force: true }))
        fs.rmSync(runFolder(stateDir, id), { recursive: true, force: true })
        const indexed = session?.agent.nativeId && nativeFile(stateDir, session.agent.nativeId)
        if (indexed && readText(indexed) === id) fs.rmSync(indexed)
      }),
    worktrees: onStore(stateDir, () =>
      listFolder(worktreesFolder(stateDir)).map((name) => join(worktreesFolder(stateDir), name))
    ),
    destroy: deleteTrees(stateDir).pipe(
      Effect.mapError((cause) => new StoreFailed({ path: stateDir, detail: cause.detail, cause })),
      Effect.zipRight(
        onStore(stateDir, () => {
          removeEmptyFolders(dirname(stateDir), home)
          return listFolder(dirname(stateDir)).every((key) => !fs.existsSync(projectFile(join(dirname(stateDir), key))))
        })
      )
    ),
    changes: Effect.gen(function* () {
      const changed = yield* Queue.sliding<void>(1)
      // Watching only shortens waits. Every caller also polls, so a system that is out of watches still works.
      yield* Effect.acquireRelease(
        Effect.try(() => {
          makePrivateFolder(records)
          const onChange = (_: string, name: string | null) => name?.startsWith(".") || changed.unsafeOffer()
          return fs.watch(records, onChange).on("error", () => {})
        }),
        (watcher) => Effect.sync(() => watcher.close())
      ).pipe(logFailure("Watching the records"))
      return Queue.take(changed)
    })
  }
}

const made = Effect.flatMap(Effect.all([Installation, Project]), ([{ home }, { stateDir }]) =>
  makeStore(onDisk(home, stateDir))
)

export const SessionStoreLive = live(
  SessionStore,
  Effect.map(made, ({ store }) => store)
)
export const LocksLive = live(
  Locks,
  Effect.map(made, ({ locks }) => locks)
)
export const StoreRepairLive = live(
  StoreRepair,
  Effect.map(made, ({ repairs }) => repairs)
)
