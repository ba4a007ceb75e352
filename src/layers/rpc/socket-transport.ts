import { connect } from "node:net"
import { Effect } from "effect"
import type { WebSocket } from "ws"
import { ServerSilent, SocketRefused } from "../../domain/errors/index.ts"
import { codeOf } from "../node/disk.ts"
import type { Transport } from "./peer.ts"

const refused = (error: Error) => new SocketRefused({ detail: codeOf(error) || error.message })

/** Whether anything listens, without the cost of a WebSocket. */
export const accepts = (path: string) =>
  Effect.async<boolean>((resume) => {
    const socket = connect(path)
    const answer = (listening: boolean) => () => {
      socket.destroy()
      resume(Effect.succeed(listening))
    }
    socket.on("connect", answer(true)).on("error", answer(false))
  })

const opened = (socket: WebSocket) =>
  Effect.async<void, SocketRefused>((resume) => {
    socket.once("open", () => resume(Effect.void)).on("error", (error) => resume(refused(error)))
  }).pipe(Effect.timeoutFail({ duration: "20 seconds", onTimeout: () => new ServerSilent({ method: "a connection" }) }))

/** A WebSocket over a Unix socket, closed with the scope. */
export const socketTransport = (path: string) =>
  Effect.gen(function* () {
    const ws = yield* Effect.promise(() => import("ws"))
    const options = { createConnection: () => connect(path), perMessageDeflate: false }
    const socket = yield* Effect.acquireRelease(
      Effect.sync(() => new ws.WebSocket("ws://localhost/rpc", options)),
      (open) => Effect.sync(() => open.on("error", () => {}).terminate())
    )
    yield* opened(socket)
    return {
      // A failed send closes the socket, which fails the call.
      send: (message) => socket.send(message, () => {}),
      listen: (onMessage, onClose) => {
        socket.on("message", (data) => onMessage(String(data))).on("close", () => onClose("it closed the connection"))
      }
    } satisfies Transport
  })
