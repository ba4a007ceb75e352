import * as fs from "node:fs"
import { Effect } from "effect"
import type { RpcError } from "../domain/errors/index.ts"
import { observingVariable } from "../domain/variables.ts"
import { type Ask, EventPlane, Installation } from "../services/index.ts"
import { makePeer } from "./app-server/peer.ts"
import { stdioTransport } from "./app-server/stdio-transport.ts"
import { live } from "./live.ts"
import { ifPresent, onFile, withOpen } from "./node/disk.ts"
import { lineSplitter } from "./node/lines.ts"

const chunkBytes = 1024 * 1024

const phrase = (error: RpcError) => (error._tag === "ServerSilent" ? "it did not answer in time" : error.detail)

const connect = (argv: ReadonlyArray<string>, cwd: string) =>
  Effect.gen(function* () {
    const transport = yield* stdioTransport(argv, cwd, { [observingVariable]: "1" })
    const peer = makePeer(transport)
    yield* peer.listen((incoming) => {
      if (!("method" in incoming) || incoming.id === null) return
      transport.send(JSON.stringify({ id: incoming.id, error: { code: -32601, message: "Method not found" } }))
    })
    const ask: Ask = (method, params, reply) =>
      Effect.mapError(peer.call(method, params, reply), (error) => `${method} failed: ${phrase(error)}`)
    return ask
  })

const tail = (path: string) =>
  Effect.sync(() => {
    const lines: Array<string> = []
    const split = lineSplitter((line) => lines.push(line))
    let position = 0
    return onFile(path, () => {
      const chunk = Buffer.allocUnsafe(chunkBytes)
      const size = ifPresent(() => withOpen(path, "r", (fd) => fs.readSync(fd, chunk, 0, chunkBytes, position)))
      if (!size) return null
      position += size
      split(chunk.subarray(0, size))
      return lines.splice(0)
    })
  })

export const EventPlaneLive = live(
  EventPlane,
  // The server starts outside any checkout, where it would load the project's own settings.
  Effect.map(Installation, ({ home }) => ({ connect: (argv: ReadonlyArray<string>) => connect(argv, home), tail }))
)
