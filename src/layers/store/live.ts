import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect, Either, Queue, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { RecordCorrupt } from "../../domain/errors/index.ts"
import { Session, TimelineEvent } from "../../domain/session.ts"
import { projectFile, runFolder, worktreesFolder } from "../../domain/state-paths.ts"
import { Installation, Project, SessionStore } from "../../services/index.ts"
import { removeEmptyFolders } from "../files.ts"
import { live } from "../live.ts"
import {
  detailOf,
  listFolder,
  makePrivateFolder,
  onStore,
  readText,
  syncFolder,
  withOpen,
  writeAtomic,
  writeIfChanged
} from "../node/disk.ts"
import { lockFolders } from "./lock-folders.ts"
import { type Backing, type Entry, makeStore } from "./make.ts"
import { withMarks } from "./marks.ts"

/** A record's version also covers its timeline. */
const decodeEntry = jsonDecoder(
  Schema.Struct({
    version: Schema.Literal(1),
    session: Session,
    timelineLength: Schema.Number,
    pending: Schema.NullOr(Schema.Struct({ holder: Schema.String, fence: Schema.String }))
  })
)
/** Also puts the keys in the schema's order, so that a rollback gives back the same bytes. */
const canonical = Schema.validateSync(Session)
const decodeEvent = jsonDecoder(TimelineEvent)

const onDisk = (home: string, stateDir: string): Backing => {
  const records = join(stateDir, "sessions")
  const recordFile = (id: string) => join(records, `${id}.json`)
  const timelineFile = (id: string) => join(runFolder(stateDir, id), "timeline.jsonl")
  const nativeFile = (nativeId: string) => join(stateDir, "natives", `${encodeURIComponent(nativeId)}.id`)

  const load = (id: string): Either.Either<Entry, RecordCorrupt> | null => {
    const file = recordFile(id)
    const text = Either.try({ try: () => readText(file), catch: detailOf })
    if (Either.isRight(text) && text.right === null) return null
    return Either.flatMap(text, (json) => decodeEntry(json ?? "")).pipe(
      Either.filterOrLeft(
        ({ session }) => session.id === id,
        () => "its id is not its file's name"
      ),
      Either.mapLeft((detail) => new RecordCorrupt({ file, detail }))
    )
  }

  /** Events go first, past the committed length. They count only once the record that includes them is in place. */
  const append = (id: string, committed: number, events: ReadonlyArray<TimelineEvent>) => {
    if (events.length === 0) return committed
    const lines = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""))
    makePrivateFolder(runFolder(stateDir, id))
    const length = withOpen(timelineFile(id), "a", (fd) => {
      const start = Math.min(committed, fs.fstatSync(fd).size)
      fs.ftruncateSync(fd, start)
      fs.writeFileSync(fd, lines)
      fs.fsyncSync(fd)
      return start + lines.length
    })
    if (committed === 0) [runFolder(stateDir, id), join(stateDir, "runs")].forEach(syncFolder)
    return length
  }

  return {
    locks: lockFolders(join(stateDir, "locks")),
    ids: onStore(records, () => listFolder(records).flatMap((name) => /^([^.].*)\.json$/.exec(name)?.[1] ?? [])),
    load: (ids) => Effect.sync(() => ids.map(load)),
    idOfNative: (nativeId) => onStore(stateDir, () => readText(nativeFile(nativeId))),
    commit: (previous, { session, events }, pending) =>
      onStore(recordFile(session.id), () => {
        const timelineLength = append(session.id, previous?.timelineLength ?? 0, events)
        if (session.nativeId !== null && session.nativeId !== previous?.session.nativeId) {
          writeIfChanged(nativeFile(session.nativeId), session.id)
        }
        if (previous === null) makePrivateFolder(records)
        withMarks(home, previous?.session ?? null, session, () =>
          writeAtomic(
            recordFile(session.id),
            `${JSON.stringify({ version: 1, session: canonical(session), timelineLength, pending })}\n`
          )
        )
      }),
    events: ({ session, timelineLength }) =>
      Effect.gen(function* () {
        const file = timelineFile(session.id)
        if (timelineLength === 0) return []
        const text = yield* onStore(file, () => fs.readFileSync(file).toString("utf8", 0, timelineLength))
        return yield* Either.mapLeft(
          Either.all(text.split("\n").slice(0, -1).map(decodeEvent)),
          (detail) => new RecordCorrupt({ file, detail })
        )
      }),
    erase: (id) =>
      onStore(recordFile(id), () => {
        const session = Either.getOrNull(load(id) ?? Either.left(null))?.session ?? null
        withMarks(home, session, null, () => fs.rmSync(recordFile(id), { force: true }))
        fs.rmSync(runFolder(stateDir, id), { recursive: true, force: true })
        if (session?.nativeId && readText(nativeFile(session.nativeId)) === id) fs.rmSync(nativeFile(session.nativeId))
      }),
    worktrees: onStore(stateDir, () =>
      listFolder(worktreesFolder(stateDir)).map((name) => join(worktreesFolder(stateDir), name))
    ),
    destroy: onStore(stateDir, () => {
      fs.rmSync(stateDir, { recursive: true, force: true, maxRetries: 3 })
      removeEmptyFolders(dirname(stateDir), home)
      return listFolder(dirname(stateDir)).every((key) => !fs.existsSync(projectFile(join(dirname(stateDir), key))))
    }),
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
      ).pipe(Effect.ignore)
      return Queue.take(changed)
    })
  }
}

export const SessionStoreLive = live(
  SessionStore,
  Effect.flatMap(Effect.all([Installation, Project]), ([{ home }, { stateDir }]) => makeStore(onDisk(home, stateDir)))
)
