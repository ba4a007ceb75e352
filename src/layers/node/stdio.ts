import * as fs from "node:fs"
import { Effect } from "effect"
import { FileFailed, TextRejected } from "../../domain/errors/index.ts"
import { logFailure } from "../../services/index.ts"
import { detailOf, onFile } from "./disk.ts"

const text = (what: string, maxBytes: number) => (bytes: Buffer) =>
  bytes.length > maxBytes
    ? new TextRejected({ what, problem: `is over the limit of ${maxBytes / 2 ** 20} MiB` })
    : Effect.try({
        try: () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
        catch: () => new TextRejected({ what, problem: "is not UTF-8" })
      })

/** Reads a file, or standard input for `-`, as UTF-8 without a byte order mark. It stops at the limit. */
export const readInput = (path: string, what: string, maxBytes: number) =>
  Effect.async<Buffer, FileFailed>((resume) => {
    const stream = path === "-" ? process.stdin : fs.createReadStream(path)
    const chunks: Array<Buffer> = []
    let size = 0
    const finish = () => resume(Effect.succeed(Buffer.concat(chunks)))
    stream.on("error", (error: Error) => resume(new FileFailed({ path, detail: detailOf(error) }))).on("end", finish)
    stream.on("data", (chunk: Buffer) => {
      chunks.push(chunk)
      size += chunk.length
      if (size <= maxBytes) return
      stream.destroy()
      finish()
    })
    return Effect.sync(() => stream.destroy())
  }).pipe(Effect.flatMap(text(what, maxBytes)))

/** A hook's own input and output are plain blocking pipes, and Node's streams would cost it a sixth of its time. */
export const hookPipes = {
  read: (what: string, maxBytes: number) =>
    Effect.flatMap(
      onFile("-", () => fs.readFileSync(0)),
      text(what, maxBytes)
    ),
  write: (fd: 1 | 2, reply: string) =>
    onFile("-", () => fs.writeFileSync(fd, reply)).pipe(logFailure("Answering a hook"))
}

/** Returns once the text is handed over, however slow the reader. False means that the reader has gone. */
export const write = (stream: NodeJS.WriteStream, text: string) =>
  Effect.async<boolean>((resume) => {
    if (stream.listenerCount("error") === 0) stream.on("error", () => {})
    stream.write(text, (error) => resume(Effect.succeed(!error)))
  })
