/**
 * Leads ports of the machine's loopback into a sandbox that has no network. Nothing out here connects to anything, so the
 * sandbox can't aim the relay elsewhere. Instead a script in there keeps one spare connection to a Unix socket for each
 * port that is listened on. Its first byte names the port, and a byte in reply says that a client has been joined to it.
 */

import { createServer, type Server, type Socket } from "node:net"
import { Effect, Queue } from "effect"
import { FileFailed } from "../../domain/errors/index.ts"
import { shellWord } from "../../domain/naming.ts"
import type { PortRange } from "../../domain/record/session.ts"
import type { SandboxUse } from "../../services/index.ts"
import { codeOf, openForScope } from "../node/disk.ts"

const socketName = "relay"

/** Linux tells nobody that a port is now listened on, so the script reads its table. State 0A is LISTEN. */
const insideScript = (socket: string, { first, last }: PortRange) => `
const fs = require("fs"), net = require("net"), offered = new Set()
const lookup = (_, __, give) => give(null, [{ address: "127.0.0.1", family: 4 }, { address: "::1", family: 6 }])
const offer = (port) => {
  const spare = net.connect({ path: "${socket}", allowHalfOpen: true }).on("error", () => {})
  spare.write(Buffer.of(port - ${first}))
  spare.once("readable", () => {
    if (spare.read(1) === null) return
    offer(port)
    const server = net.connect({ host: "localhost", port, lookup, autoSelectFamily: true, allowHalfOpen: true })
    spare.pipe(server.on("error", () => spare.destroy())).pipe(spare.on("error", () => server.destroy()))
  })
}
setInterval(() => {
  const table = ["/proc/net/tcp", "/proc/net/tcp6"].filter(fs.existsSync).map((file) => fs.readFileSync(file)).join("")
  for (const [, hex] of table.matchAll(/:(\\w{4}) \\w+:0000 0A /g)) {
    const port = parseInt(hex, 16)
    if (port >= ${first} && port <= ${last} && !offered.has(port)) offered.add(port), offer(port)
  }
}, 100)`

const join = (client: Socket, spare: Socket) => {
  spare.write(Buffer.of(0))
  client.pipe(spare).pipe(client)
  client.on("error", () => spare.destroy())
  spare.on("error", () => client.destroy())
}

const startRelay = ({ first, last }: PortRange, report: (port: number, problem: string | null) => void) => {
  const [servers, sockets] = [new Set<Server>(), new Set<Socket>()]
  const serve = (onSocket: (socket: Socket) => void) => {
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      // A peer that hangs up is no failure of the relay.
      sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)))
      onSocket(socket)
    })
    servers.add(server)
    return server
  }

  /** Listens on a port, and gives the way to add a spare connection for it. */
  const publish = (port: number) => {
    const [clients, spares]: [Array<Socket>, Array<Socket>] = [[], []]
    const pair = (socket: Socket, own: Array<Socket>) => {
      own.push(socket)
      while (clients[0]?.destroyed) clients.shift()
      const [client, spare] = [clients[0], spares[0]]
      if (client === undefined || spare === undefined) return
      for (const waiting of [clients, spares]) waiting.shift()
      join(client, spare)
    }
    serve((client) => pair(client, clients))
      .on("error", (error) => report(port, codeOf(error) === "EADDRINUSE" ? "another program has it." : error.message))
      .listen(port, "127.0.0.1", () => report(port, null))
    return (spare: Socket) => pair(spare, spares)
  }

  const published = new Map<number, (spare: Socket) => void>()
  const entrance = serve((spare) =>
    spare.once("readable", () => {
      const port = first + ((spare.read(1) as Buffer | null)?.[0] ?? Number.POSITIVE_INFINITY)
      if (port > last) return void spare.destroy()
      const addSpare = published.get(port) ?? publish(port)
      published.set(port, addSpare)
      addSpare(spare)
    })
  )
  const stop = () => {
    for (const server of servers) server.close()
    for (const socket of sockets) socket.destroy()
  }
  return { entrance, stop }
}

/** An address for a socket in a folder whose own path may be too long for one. */
export const socketPath = (folder: string, name: string) =>
  Effect.map(openForScope(folder, "r"), (fd) => `/proc/self/fd/${fd}/${name}`)

type Ports = NonNullable<SandboxUse["ports"]>

/** The sandbox has the folder `sockets` at `inside`. Gives the shell text that starts the script in there. */
export const forwardPorts = (sockets: string, inside: string, node: string, { range: ports, onPort }: Ports) =>
  Effect.gen(function* () {
    const reports = yield* Queue.unbounded<Parameters<Ports["onPort"]>>()
    yield* Effect.forkScoped(Effect.forever(Effect.flatMap(Queue.take(reports), (report) => onPort(...report))))
    const path = yield* socketPath(sockets, socketName)
    const { entrance } = yield* Effect.acquireRelease(
      Effect.sync(() => startRelay(ports, (...report) => reports.unsafeOffer(report))),
      ({ stop }) => Effect.sync(stop)
    )
    yield* Effect.async<void, FileFailed>((resume) => {
      entrance.on("error", (cause) => resume(new FileFailed({ path: sockets, detail: cause.message, cause })))
      entrance.listen(path, () => resume(Effect.void))
    })
    return `(cd / && NODE_OPTIONS= ${shellWord(node)} -e ${shellWord(insideScript(`${inside}/${socketName}`, ports))} </dev/null >/dev/null &)`
  })
