/** A timeline on disk: one event a line, of which its record says how many bytes are committed. */
import * as fs from "node:fs"
import { dirname } from "node:path"
import { Either } from "effect"
import { RecordCorrupt } from "../../domain/errors/index.ts"
import type { StoredEvent } from "../../domain/record/timeline.ts"
import type { Salvaged } from "../../services/index.ts"
import { detailOf, ifPresent, makePrivateFolder, syncFolder, withOpen, writeAtomic } from "../node/disk.ts"
import { decodeEvent } from "./record-file.ts"

const newline = 0x0a

export const timelineText = (events: ReadonlyArray<StoredEvent>) =>
  events.map((event) => `${JSON.stringify(event)}\n`).join("")

const endsLine = (fd: number, length: number) => {
  const last = Buffer.alloc(1)
  return length === 0 || (fs.readSync(fd, last, 0, 1, length - 1) === 1 && last[0] === newline)
}

/** This line goes after damage that a writer had to append to, so that later reads still find the timeline incomplete. */
const gapLine = "(events are missing here)\n"

/**
 * Events go first, past the committed length. They count only once the record that includes them is in place. If that
 * length no longer ends a line, the file is damaged, and none of it is cut off. Gives the new length.
 */
export const appendEvents = (file: string, committed: number, events: ReadonlyArray<StoredEvent>) => {
  if (events.length === 0) return committed
  makePrivateFolder(dirname(file))
  const length = withOpen(file, "a+", (fd) => {
    if (endsLine(fd, committed)) fs.ftruncateSync(fd, committed)
    else fs.writeFileSync(fd, endsLine(fd, fs.fstatSync(fd).size) ? gapLine : `\n${gapLine}`)
    fs.writeFileSync(fd, timelineText(events))
    fs.fsyncSync(fd)
    return fs.fstatSync(fd).size
  })
  if (committed === 0) [dirname(file), dirname(dirname(file))].forEach(syncFolder)
  return length
}

/** `committed` is null when the record can't say, and then every whole line counts. */
export const readEvents = (file: string, committed: number | null): Salvaged => {
  if (committed === 0) return { events: [], damage: null }
  const nothing = (detail: string) => ({ events: [], damage: new RecordCorrupt({ file, detail }) })
  const read = Either.try({ try: () => ifPresent(() => fs.readFileSync(file)), catch: detailOf })
  if (Either.isLeft(read)) return nothing(read.left)
  const bytes = read.right
  if (bytes === null) return committed === null ? { events: [], damage: null } : nothing("it is missing")

  const whole = committed !== null && bytes[committed - 1] === newline
  const lines = bytes.toString("utf8", 0, whole ? committed : bytes.length).split("\n")
  const decoded = (lines.at(-1) === "" ? lines.slice(0, -1) : lines).map(decodeEvent)
  const bad = decoded.findIndex(Either.isLeft)
  const detail =
    committed !== null && bytes.length < committed
      ? `it has only ${bytes.length} of its ${committed} bytes`
      : bad >= 0
        ? `line ${bad + 1} is not an event`
        : committed === null || whole
          ? null
          : "it is not the length that was written"
  return {
    events: decoded.filter(Either.isRight).map(({ right }) => right),
    damage: detail === null ? null : new RecordCorrupt({ file, detail })
  }
}

/** Gives the new length. */
export const rewriteEvents = (file: string, events: ReadonlyArray<StoredEvent>) => {
  const text = timelineText(events)
  makePrivateFolder(dirname(file))
  writeAtomic(file, text)
  return Buffer.byteLength(text)
}
