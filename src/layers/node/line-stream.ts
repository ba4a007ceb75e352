/**
 * Lines as a `Stream`. Effect's Stream module is slow to load, so only code that is itself loaded on demand imports
 * this file.
 */

import * as fs from "node:fs"
import { Chunk, Effect, Option, Stream } from "effect"
import type { Child } from "./child.ts"
import { ifPresent, onFile, withOpen } from "./disk.ts"
import { lineSplitter } from "./lines.ts"

/** Whole lines only: what follows the last newline is still being written. */
const splitLines = <E>(bytes: Stream.Stream<Buffer, E>) =>
  Stream.suspend(() => {
    const lines: Array<string> = []
    const split = lineSplitter((line) => lines.push(line))
    return Stream.mapChunks(bytes, (pieces) => {
      for (const piece of pieces) split(piece)
      return Chunk.unsafeFromArray(lines.splice(0))
    })
  })

/** What a child prints, until it closes its output. */
export const outputLines = ({ process: { stdout } }: Child): Stream.Stream<string> =>
  Stream.asyncPush<Buffer>(
    (emit) =>
      Effect.sync(() => stdout?.on("data", (piece: Buffer) => emit.single(piece)).on("close", () => emit.end())),
    { bufferSize: "unbounded" }
  ).pipe(splitLines)

const chunkBytes = 1024 * 1024
const followMs = 200

/** A file's lines. A missing file has none. With `follow`, it waits at the end for more. */
export const fileLines = (path: string, follow: boolean) =>
  Stream.paginateChunkEffect(0, (position: number) =>
    Effect.gen(function* () {
      const chunk = Buffer.allocUnsafe(chunkBytes)
      const read = () => ifPresent(() => withOpen(path, "r", (fd) => fs.readSync(fd, chunk, 0, chunkBytes, position)))
      const size = (yield* onFile(path, read)) ?? 0
      if (size === 0 && follow) yield* Effect.sleep(followMs)
      return [
        Chunk.of(chunk.subarray(0, size)),
        size === 0 && !follow ? Option.none() : Option.some(position + size)
      ] as const
    })
  ).pipe(splitLines)
