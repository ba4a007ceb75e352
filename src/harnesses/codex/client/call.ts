import { Effect, Schedule, type Schema } from "effect"
import type { RpcError } from "../../../domain/errors/index.ts"
import type { Peer } from "../../../layers/rpc/peer.ts"
import { built, type Method, type Reply, refusals, replies } from "./protocol.ts"

export type Call = <M extends Method>(method: M, params: object) => Effect.Effect<Reply<M>, RpcError>

export const isRefusal = (refusal: keyof typeof refusals) => (error: { readonly _tag: string }) =>
  error._tag === "RpcFailed" && "detail" in error && refusals[refusal].test(String(error.detail))

/** These change nothing, so they can be asked again. */
const reads: ReadonlyArray<Method> = ["thread/read", "thread/list", "thread/turns/list", "thread/items/list"]

const whileMoving = { while: isRefusal("moved"), schedule: Schedule.upTo(Schedule.spaced(25), "2 seconds") }

export const callOver =
  (peer: Peer): Call =>
  (method, params) => {
    const call = peer.call(method, params, built(replies[method] as () => Schema.Schema.AnyNoContext))
    return reads.includes(method)
      ? Effect.catchIf(call, whileMoving.while, () => Effect.retry(call, whileMoving))
      : call
  }

/** Replaces one kind of refusal. */
export const on =
  <B, E2>(refusal: keyof typeof refusals, instead: () => Effect.Effect<B, E2>) =>
  <A, E extends { readonly _tag: string }>(call: Effect.Effect<A, E>) =>
    Effect.catchAll(
      call,
      (error): Effect.Effect<B, E | E2> => (isRefusal(refusal)(error) ? instead() : Effect.fail(error))
    )
