/** A folder for each closed session, apart from the records, so that listing the open ones never reads it. */
import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect, Either, Schema } from "effect"
import { isBuildOutput } from "../../domain/build-output.ts"
import { Closing } from "../../domain/closing.ts"
import { jsonDecoder } from "../../domain/decode.ts"
import { ArchiveCorrupt } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Activity } from "../../domain/observation.ts"
import type { StoredEvent } from "../../domain/record/timeline.ts"
import { keptFolder } from "../../domain/state-paths.ts"
import { Archive, Installation, Project } from "../../services/index.ts"
import { live } from "../live.ts"
import {
  detailOf,
  ifPresent,
  listFolder,
  makePrivateFolder,
  onStore,
  readText,
  syncFolder,
  writeAtomic
} from "../node/disk.ts"
import { deleteTrees, walk } from "../node/tree.ts"
import { decodeEvent, decodeStoredRecord, recordVersion } from "./record-file.ts"

/** This version covers the whole folder. The record inside has its own, and is upgraded as an open session's is. */
const decodeSummary = jsonDecoder(
  Schema.Struct({ version: Schema.Literal(1), ...Closing.fields, record: Schema.Unknown })
)

const ActivityLine: Schema.Schema<Activity> = Schema.Struct({
  id: Schema.String,
  at: Schema.NullOr(Schema.String),
  kind: Schema.Literal("prompt", "message", "command", "edit", "tool"),
  text: Schema.String,
  detail: Schema.NullOr(Schema.String),
  state: Schema.optionalWith(Schema.Literal("running", "failed", "denied", "interrupted"), { exact: true })
})

const asLines = (items: ReadonlyArray<object>) => items.map((item) => `${JSON.stringify(item)}\n`).join("")

const decodeFile = <A>(sessionId: SessionId, file: string, decode: (text: string | null) => Either.Either<A, string>) =>
  Effect.suspend(() =>
    Either.try({ try: () => readText(file), catch: detailOf }).pipe(
      Either.flatMap(decode),
      Either.mapLeft((detail) => new ArchiveCorrupt({ sessionId, file, detail }))
    )
  )

const decodeLines =
  <A>(decode: (line: string) => Either.Either<A, string>) =>
  (text: string | null) =>
    Either.all((text ?? "").split("\n").filter(Boolean).map(decode))

const decodeArchived = (text: string | null) =>
  text === null
    ? Either.right(null)
    : Either.flatMap(decodeSummary(text), ({ version: _, record, ...closing }) =>
        Either.map(decodeStoredRecord(record), ({ session }) => ({ ...closing, session }))
      )

/** A message's images go with the session's record, so the archive takes copies. */
const withImagesIn = (folder: string, event: StoredEvent): StoredEvent => {
  if (event.type !== "message" || !event.images?.length) return event
  const images = event.images.map((image) => {
    const path = join(folder, basename(image.path))
    ifPresent(() => writeAtomic(path, fs.readFileSync(image.path)))
    return { ...image, path }
  })
  return { ...event, images }
}

const bytesIn = (folder: string) => [...walk(folder, ".")].reduce((sum, { stats }) => sum + stats.size, 0)

export const ArchiveLive = live(
  Archive,
  Effect.map(Effect.all([Installation, Project]), ([{ home }, { stateDir }]) => {
    const root = join(stateDir, "closed")
    const folderOf = (id: SessionId) => join(root, encodeURIComponent(id).replaceAll(".", "%2E"))
    const keptOf = (id: SessionId) => keptFolder(home, basename(stateDir), basename(folderOf(id)))
    const fileOf = (id: SessionId, name: string) => join(folderOf(id), name)

    return Archive.of({
      save: ({ session, ...closing }, { timeline, history }) =>
        onStore(folderOf(session.id), () => {
          const { id } = session
          makePrivateFolder(folderOf(id))
          writeAtomic(fileOf(id, "timeline.jsonl"), asLines(timeline.map((event) => withImagesIn(folderOf(id), event))))
          if (history !== null) writeAtomic(fileOf(id, "history.jsonl"), asLines(history))
          const record = { version: recordVersion, session, timelineLength: 0, pending: null }
          writeAtomic(fileOf(id, "session.json"), asLines([{ version: 1, ...closing, record }]))
          for (const folder of [root, dirname(root)]) syncFolder(folder)
        }),
      ids: onStore(root, () => listFolder(root).filter((name) => !name.startsWith("."))),
      read: (id) => decodeFile(id, fileOf(id, "session.json"), decodeArchived),
      timeline: (id) => decodeFile(id, fileOf(id, "timeline.jsonl"), decodeLines(decodeEvent)),
      history: (id) => decodeFile(id, fileOf(id, "history.jsonl"), decodeLines(jsonDecoder(ActivityLine))),
      size: (id) =>
        onStore(folderOf(id), () => {
          const kept = [...walk(keptOf(id), ".")]
          const isAllOutput = kept.every(({ name, stats }) => isBuildOutput(name, (stats.mode & 0o100) !== 0))
          return {
            archive: bytesIn(folderOf(id)),
            kept: kept.reduce((sum, { stats }) => sum + stats.size, 0),
            isAllOutput
          }
        }),
      remove: (id) =>
        Effect.zipRight(
          deleteTrees(keptOf(id)),
          onStore(folderOf(id), () => fs.rmSync(folderOf(id), { recursive: true, force: true }))
        )
    })
  })
)
