import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { NodeHttpServer } from "@effect/platform-node"
import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import { detailOf } from "../node/disk.ts"

/** An HTTP server that only this machine can reach. Port 0 takes any free port. */
export const listenOnLoopback = (port: number) =>
  Effect.gen(function* () {
    const node = createServer()
    const server = yield* NodeHttpServer.make(() => node, { host: "127.0.0.1", port }).pipe(
      Effect.mapError(({ cause }) => {
        const reason = (cause as NodeJS.ErrnoException).code === "EADDRINUSE" ? "it is in use" : detailOf(cause)
        return new BadUsage({
          detail: `The dashboard can't listen on port ${port}: ${reason}; --port 0 picks a free one`
        })
      })
    )
    // Closing waits for every connection, and a tab never ends its event stream.
    yield* Effect.addFinalizer(() => Effect.sync(() => node.closeAllConnections()))
    return { server, port: (node.address() as AddressInfo).port }
  })
