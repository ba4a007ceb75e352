import * as fs from "node:fs"
import { Effect } from "effect"
import { FileFailed, TextRejected } from "../../domain/errors/index.ts"
import { detailOf } from "./disk.ts"

/** Reads a file, or standard input for `-`, as UTF-8 without a byte order mark. It stops at the limit. */
export const readInput = (path: string, what: string, maxBytes: number) =>
  Effect.async<Buffer, FileFailed | TextRejected>((resume) => {
    const stream = path === "-" ? process.stdin : fs.createReadStream(path)
    const chunks: Array<Buffer> = []
    let size = 0
    stream.on("error", (error: Error) => resume(new FileFailed({ path, detail: detailOf(error) })))
    stream.on("end", () => resume(Effect.succeed(Buffer.concat(chunks))))
    stream.on("data", (chunk: Buffer) => {
      size += chunk.length
      if (size <= maxBytes) return void chunks.push(chunk)
      stream.destroy()
      resume(new TextRejected({ what, problem: `is over the limit of ${maxBytes / 2 ** 20} MiB` }))
    })
    return Effect.sync(() => stream.destroy())
  }).pipe(
    Effect.tryMap({
      try: (bytes) => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
      catch: () => new TextRejected({ what, problem: "is not UTF-8" })
    })
  )

/** Returns once the text is handed over, however slow the reader. False means that the reader has gone. */
export const write = (stream: NodeJS.WriteStream, text: string) =>
  Effect.async<boolean>((resume) => {
    if (stream.listenerCount("error") === 0) stream.on("error", () => {})
    stream.write(text, (error) => resume(Effect.succeed(!error)))
  })
