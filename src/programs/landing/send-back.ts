import { Effect, Schema } from "effect"
import type { ChangesRequested, ForgeChecksFailed } from "../../domain/errors/index.ts"
import { BadUsage, MergeCheckFailed, MergeConflict } from "../../domain/errors/index.ts"
import { forgeChecksMessage } from "../../domain/feedback-text.ts"
import type { SessionId } from "../../domain/ids.ts"
import { countsAgainstWorker, givenUpOn, mostSendBacks, sendingBack } from "../../domain/record/finishing.ts"
import type { SentBack } from "../../domain/record/landing-state.ts"
import { stand } from "../../domain/record/lifecycle.ts"
import { promise } from "../../domain/record/outbox.ts"
import type { Session } from "../../domain/record/session.ts"
import { queued } from "../../domain/record/standing.ts"
import { sentBackText } from "../../domain/record/timeline.ts"
import { together } from "../../domain/record/transition.ts"
import { reviseMessage } from "../../domain/review-text.ts"
import { sendBackMessage } from "../../domain/spec-text.ts"
import { Processes } from "../../services/index.ts"
import { driverOf } from "../harness/registry.ts"
import { change } from "../records/change.ts"
import { deliver } from "../session/deliver.ts"

/** The one way that a conflict, a failed check or a reviewer's verdict goes back to a worker. */

export type WorkersFailure = MergeConflict | MergeCheckFailed

export const isForTheWorker = (error: unknown): error is WorkersFailure =>
  error instanceof MergeConflict || error instanceof MergeCheckFailed

/** The session's commit that did not land, and the files that it changes if those are known. */
type Rejected = Pick<SentBack, "head" | "withInherited"> & { readonly paths?: ReadonlyArray<string> }

/** Far more than a task changes. */
const mostPaths = 1000

const causes = {
  MergeConflict: "conflict",
  MergeCheckFailed: "check",
  ForgeChecksFailed: "check",
  ChangesRequested: "review"
} as const

type Cause = WorkersFailure | ForgeChecksFailed | ChangesRequested

const messageFor = (failure: Cause) =>
  failure._tag === "ChangesRequested"
    ? reviseMessage(failure.note)
    : failure._tag === "ForgeChecksFailed"
      ? forgeChecksMessage(failure.checks)
      : sendBackMessage(failure)

const factsOf = (failure: Cause, { head, withInherited, paths = [] }: Rejected): SentBack => ({
  cause: causes[failure._tag],
  into: failure.branch,
  onto: failure.onto ?? null,
  withInherited,
  head,
  conflicts: failure._tag === "MergeConflict" ? failure.paths : [],
  paths: paths.slice(0, mostPaths)
})

/** A person's send-back goes at once. */
export const sendBackNow = (id: SessionId, failure: WorkersFailure, rejected: Rejected) =>
  Effect.zipRight(change(id, sendingBack(factsOf(failure, rejected), "user")), deliver(id, sendBackMessage(failure)))

/** Gives the transition for the supervisor's, which waits for a slot. Past the limit, a person is asked instead. */
export const queueSendBack = (session: Session, failure: Cause, rejected: Rejected) =>
  Effect.gen(function* () {
    const facts = factsOf(failure, rejected)
    const isSpent = countsAgainstWorker(session, facts) && session.landing.timesSentBack >= mostSendBacks
    if (isSpent || !(yield* driverOf(session)).capabilities.messages) return givenUpOn(failure)
    const message = { id: yield* (yield* Processes).newId, text: messageFor(failure), by: "spex" } as const
    return together(sendingBack(facts, "spex"), promise(message), stand(queued(sentBackText(facts.cause))))
  })

/** Why a session's commit can't land on a branch: these files conflict, or else this check failed. */
export const SendBackRequest = Schema.Struct({
  head: Schema.String,
  into: Schema.String,
  withInherited: Schema.optional(Schema.Boolean),
  conflicts: Schema.optional(Schema.Array(Schema.String)),
  check: Schema.optional(Schema.Struct({ command: Schema.String, exitCode: Schema.Number, output: Schema.String }))
})
export type SendBackRequest = typeof SendBackRequest.Type

/** Hands the worker what a review or an earlier merge found. Unlike `merge` with `sendBack`, this can never land anything. */
export const sendBack = Effect.fn("sendBack")(function* (id: SessionId, request: SendBackRequest) {
  const { head, into, withInherited = false, conflicts = [], check } = request
  if (conflicts.length > 0 === (check !== undefined))
    return yield* new BadUsage({ detail: 'Give either "conflicts" or "check"' })
  const failure = check
    ? new MergeCheckFailed({ ...check, branch: into })
    : new MergeConflict({ branch: into, paths: conflicts })
  return yield* sendBackNow(id, failure, { head, withInherited })
})
