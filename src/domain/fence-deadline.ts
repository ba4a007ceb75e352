import { Effect } from "effect"
import { FenceTimeout, type ServerSilent } from "./errors/index.ts"
import type { SessionId } from "./ids.ts"

const isSilence = (error: { readonly _tag: string }): error is ServerSilent => error._tag === "ServerSilent"

/** Bounds a step of proving a session ready. Only silence is waited out, as every refusal returns at once. */
export const withinDeadline =
  (sessionId: SessionId) =>
  <A, E extends { readonly _tag: string }, R>(
    proof: Effect.Effect<A, E | ServerSilent, R>
  ): Effect.Effect<A, Exclude<E, ServerSilent> | FenceTimeout, R> =>
    proof.pipe(
      Effect.mapError((error) =>
        isSilence(error) ? new FenceTimeout({ sessionId, cause: error }) : (error as Exclude<E, ServerSilent>)
      ),
      Effect.timeoutFail({ duration: "30 seconds", onTimeout: () => new FenceTimeout({ sessionId }) })
    )
