import { Effect, Either, Schema } from "effect"
import { decoder, jsonDecoder } from "../../domain/decode.ts"
import { type RpcError, RpcFailed, ServerSilent, SocketRefused } from "../../domain/errors/index.ts"

/** A way to exchange whole messages. */
export interface Transport {
  readonly send: (message: string) => void
  readonly listen: (onMessage: (message: string) => void, onClose: (why: string) => void) => void
}

/** A notification, or with an `id` a request that waits for our answer. */
export interface Incoming {
  readonly id: string | number | null
  readonly method: string
  readonly params: unknown
}

const decodeFrame = jsonDecoder(
  Schema.Struct({
    id: Schema.optional(Schema.NullOr(Schema.Union(Schema.String, Schema.Number))),
    method: Schema.optional(Schema.String),
    params: Schema.optional(Schema.Unknown),
    result: Schema.optional(Schema.Unknown),
    error: Schema.optional(Schema.Struct({ message: Schema.String }))
  })
)

/** Once a thread's sandbox hides anything, Codex starts a sandbox for each file that it looks at to find the skills. */
const deadlineFor = (method: string) => (method === "thread/start" ? "2 minutes" : "20 seconds")

export type Peer = ReturnType<typeof makePeer>

/** JSON-RPC without the `jsonrpc` member, as both agents speak it. Closing fails every pending call. */
export const makePeer = (transport: Transport) => {
  const pending = new Map<unknown, { method: string; resume: (result: Effect.Effect<unknown, RpcError>) => void }>()
  const listeners = new Set<(incoming: Incoming | SocketRefused) => void>()
  let lastId = 0
  let closed: SocketRefused | null = null

  transport.listen(
    (message) => {
      const frame = Either.getOrNull(decodeFrame(message))
      if (frame?.method !== undefined) {
        for (const listener of listeners) listener({ id: frame.id ?? null, method: frame.method, params: frame.params })
        return
      }
      const call = pending.get(frame?.id)
      pending.delete(frame?.id)
      call?.resume(
        frame?.error
          ? new RpcFailed({ method: call.method, detail: frame.error.message })
          : Effect.succeed(frame?.result)
      )
    },
    (detail) => {
      closed ??= new SocketRefused({ detail })
      for (const call of pending.values()) call.resume(closed)
      for (const listener of listeners) listener(closed)
      pending.clear()
    }
  )

  const send = (frame: object) => Effect.sync(() => transport.send(JSON.stringify(frame)))

  return {
    send,
    call: <A, I>(method: string, params: object, reply: Schema.Schema<A, I>): Effect.Effect<A, RpcError> =>
      Effect.async<unknown, RpcError>((resume) => {
        if (closed !== null) return resume(closed)
        const id = ++lastId
        pending.set(id, { method, resume })
        transport.send(JSON.stringify({ id, method, params }))
        return Effect.sync(() => pending.delete(id))
      }).pipe(
        Effect.timeoutFail({ duration: deadlineFor(method), onTimeout: () => new ServerSilent({ method }) }),
        Effect.flatMap((result) =>
          Either.mapLeft(decoder(reply)(result), (why) => new RpcFailed({ method, detail: `unexpected reply: ${why}` }))
        )
      ),
    /** Hears what the other side sends, and its closing, for as long as the scope lasts. */
    listen: (listener: (incoming: Incoming | SocketRefused) => void) =>
      Effect.acquireRelease(
        Effect.sync(() => void listeners.add(listener)),
        () => Effect.sync(() => listeners.delete(listener))
      )
  }
}
