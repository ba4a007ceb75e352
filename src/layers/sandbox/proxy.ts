/** The only way out of spex's own sandbox. This module loads the proxy library, so import it on demand. */

import type { ListenOptions } from "node:net"
import { Effect } from "effect"
import { RequestError, Server } from "proxy-chain"
import { getProxyForUrl } from "proxy-from-env"
import { FileFailed } from "../../domain/errors/index.ts"
import { lineToAdd } from "../../domain/sandbox/advice.ts"
import { admits, hostPattern, isLoopback } from "../../domain/sandbox/hosts.ts"

/** The library drops a client that has no address, as one on a Unix socket doesn't. */
class SocketServer extends Server {
  override onConnection(socket: Parameters<Server["onConnection"]>[0]) {
    this.registerConnection(socket)
    // A client that hangs up is no failure of the proxy.
    socket.on("error", () => {})
  }
}

/** Serves until the scope ends. Gives its port, if it has one, and the hosts that it has refused so far. */
export const serveProxy = (hosts: ReadonlyArray<string>, address: ListenOptions) =>
  Effect.gen(function* () {
    const refused = new Set<string>()
    const proxy = new SocketServer({
      prepareRequestFunction: ({ hostname, port, isHttp }) => {
        const host = `${hostname}:${port}`
        if (!admits(hosts, hostname, port)) {
          if (refused.size < 10 && hostPattern.test(host)) refused.add(host)
          const text = `spex's sandbox refused ${host}. To allow it, add ${lineToAdd("hosts", [host])}.\n`
          // The library knows its error by the class's name, which is shortened in a bundle.
          throw Object.assign(new RequestError(text, 403), { name: "RequestError" })
        }
        const usersProxy = isLoopback(hostname) ? "" : getProxyForUrl(`${isHttp ? "http" : "https"}://${host}`)
        return { upstreamProxyUrl: usersProxy || null }
      }
    })
    const { server } = proxy
    yield* Effect.acquireRelease(
      Effect.async<void, FileFailed>((resume) => {
        server.on("error", (cause) =>
          resume(new FileFailed({ path: "the sandbox's proxy", detail: cause.message, cause }))
        )
        server.listen(address, () => resume(Effect.void))
      }),
      () => Effect.promise(() => proxy.close(true))
    )
    const bound = server.address()
    return { port: typeof bound === "object" ? bound?.port : undefined, refused }
  })
