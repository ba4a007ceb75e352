import { Effect } from "effect"
import type { RpcError } from "../domain/errors/index.ts"
import { observingVariable } from "../domain/variables.ts"
import { type Ask, EventPlane, Installation } from "../services/index.ts"
import { live } from "./live.ts"
import { makePeer } from "./rpc/peer.ts"
import { stdioTransport } from "./rpc/stdio-transport.ts"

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

export const EventPlaneLive = live(
  EventPlane,
  // The server starts outside any checkout, where it would load the project's own settings.
  Effect.map(Installation, ({ home }) =>
    EventPlane.of({
      connect: (argv) => connect(argv, home)
    })
  )
)
