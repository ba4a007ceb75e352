import { Effect } from "effect"
import { BadUsage, MergeCheckFailed, MergeConflict } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { shortId } from "../../domain/naming.ts"
import { parseExpected } from "../../domain/review-token.ts"
import { sendBackMessage } from "../../domain/spec-text.ts"
import { Reporter, SessionStore } from "../../services/index.ts"
import { loadConfig } from "../helpers/config.ts"
import { pinSandbox } from "../helpers/sandbox.ts"
import { showSession } from "../observe/sessions.ts"
import { type Closed, closeHeld } from "../session/close.ts"
import { deliver } from "../session/deliver.ts"
import { landInTurn, type MergeOptions } from "./helpers/land.ts"
import { finishLandingOf } from "./helpers/landing-lock.ts"
import { headToLand } from "./helpers/ready.ts"
import { rememberSentBack } from "./helpers/sent-back.ts"
import { scopeOf } from "./review.ts"

export type { MergeOptions }

export interface Merged {
  readonly id: SessionId
  readonly base: string
  /** The session's commit that landed. */
  readonly head: string
  /** The base's commit that holds `head`. */
  readonly commit: string
  readonly alreadyLanded: boolean
  /** Whether a `check` ran. */
  readonly checked: boolean
  readonly closed: Closed | null
}

export const isForTheWorker = (error: unknown) => error instanceof MergeConflict || error instanceof MergeCheckFailed

const mergeHeld = (id: SessionId, options: MergeOptions) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const expected = options.expect === undefined ? null : yield* parseExpected(options.expect)
    // The session is read before its ticket is taken, as a record whose ticket is held is not checked against its
    // agent.
    yield* showSession(id)
    yield* store.acquireTicket(id)
    yield* finishLandingOf(id)
    const head = yield* headToLand(yield* store.read(id), expected?.head)
    yield* pinSandbox(yield* loadConfig)
    const landed = yield* Effect.tapError(landInTurn(id, head, options, expected?.token ?? null, "person"), (error) =>
      options.sendBack && isForTheWorker(error)
        ? rememberSentBack(id, {
            ...scopeOf(options),
            into: error.branch,
            head,
            conflicts: "paths" in error ? error.paths : []
          })
        : Effect.void
    )
    if (!options.close) return { ...landed, closed: null } satisfies Merged
    const { notice } = yield* Reporter
    const closed = yield* Effect.tapError(closeHeld(id, false), () =>
      notice(`The work has landed on ${landed.base}, but the session is still open.`)
    )
    return { ...landed, closed } satisfies Merged
  }).pipe(Effect.scoped)

const sendBack = (id: SessionId, failure: MergeConflict | MergeCheckFailed) =>
  Effect.gen(function* () {
    const { notice } = yield* Reporter
    yield* Effect.matchEffect(deliver(id, sendBackMessage(failure)), {
      onSuccess: () => notice(`Sent back to the worker of ${shortId(id)}.`),
      onFailure: (error) => notice(`It could not be sent back: ${error.message}`)
    })
  })

/** Lands a session's work on its base: all of it, as it was reviewed and checked, or none. */
export const merge = Effect.fn("merge")(function* (id: SessionId, options: MergeOptions = {}) {
  if (options.ownOnly && options.withInherited) {
    return yield* new BadUsage({ detail: "Give either --own-only or --with-inherited" })
  }
  if (options.message !== undefined) yield* checkText("message", options.message, limits.noteCharacters)
  return yield* Effect.tapError(mergeHeld(id, options), (error) =>
    options.sendBack && isForTheWorker(error) ? sendBack(id, error) : Effect.void
  )
})
