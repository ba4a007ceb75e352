import { Effect } from "effect"
import { MergeCheckFailed, MergeConflict } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { sendBackMessage } from "../../domain/spec-text.ts"
import { deliver } from "../session/deliver.ts"
import { rememberSentBack } from "./helpers/sent-back.ts"

/** Why a session's commit can't land on a branch: these files conflict, or else this check failed. */
export interface SendBackRequest {
  readonly head: string
  readonly into: string
  readonly withInherited?: boolean | undefined
  readonly conflicts?: ReadonlyArray<string> | undefined
  readonly check?: { readonly command: string; readonly exitCode: number; readonly output: string } | undefined
}

/** Hands the worker what a review or an earlier merge found. Unlike `merge` with `sendBack`, this can never land anything. */
export const sendBack = Effect.fn("sendBack")(function* (id: SessionId, request: SendBackRequest) {
  const { head, into, withInherited = false, conflicts = [], check } = request
  const failure = check
    ? new MergeCheckFailed({ ...check, branch: into })
    : new MergeConflict({ branch: into, paths: conflicts })
  yield* rememberSentBack(id, { head, into, withInherited, conflicts })
  return yield* deliver(id, sendBackMessage(failure))
})
