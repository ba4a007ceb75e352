/** A session holds a range by a file in its run folder, so the range is free again as soon as the session is gone. */
import * as fs from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { Effect, Random } from "effect"
import { runFolder } from "../domain/state-paths.ts"
import { Installation, Ports, Project } from "../services/index.ts"
import { live } from "./live.ts"
import { codeOf, listFolder, makePrivateFolder, onStore } from "./node/disk.ts"
import { stateFolders } from "./repositories.ts"

/** Above the ports of common servers, and below those that Linux and macOS give to outgoing connections. */
const pool = { first: 20_000, ranges: 1200, size: 10 }

const isUnused = (port: number) =>
  Effect.async<boolean>((resume) => {
    const server = createServer()
    server.once("error", (error) => resume(Effect.succeed(codeOf(error) !== "EADDRINUSE")))
    server.listen(port, "127.0.0.1", () => server.close(() => resume(Effect.succeed(true))))
  })

const runFolders = (home: string) =>
  stateFolders(home).flatMap((stateDir) => listFolder(join(stateDir, "runs")).map((id) => runFolder(stateDir, id)))

/**
 * A launch writes its file first and looks for others afterwards. Two launches that want one range can both give
 * way, but never both get it.
 */
const take = (home: string, own: string, file: string) => {
  makePrivateFolder(own)
  fs.writeFileSync(join(own, file), "")
  const isTaken = runFolders(home).some((folder) => folder !== own && fs.existsSync(join(folder, file)))
  if (isTaken) fs.rmSync(join(own, file))
  return !isTaken
}

export const PortsLive = live(
  Ports,
  Effect.map(Effect.all([Installation, Project]), ([{ home }, { stateDir }]) =>
    Ports.of({
      reserve: (id) =>
        Effect.gen(function* () {
          const own = runFolder(stateDir, id)
          // Other users of the machine have stores of their own, and would all begin at the same end.
          const start = yield* Random.nextIntBetween(0, pool.ranges)
          for (let step = 0; step < pool.ranges; step++) {
            const first = pool.first + ((start + step) % pool.ranges) * pool.size
            const ports = Array.from({ length: pool.size }, (_, offset) => first + offset)
            if (
              (yield* Effect.every(ports, isUnused)) &&
              (yield* onStore(own, () => take(home, own, `ports-${first}`)))
            )
              return { first, last: first + pool.size - 1 }
          }
          return null
        })
    })
  )
)
