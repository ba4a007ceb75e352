import type { SpexError } from "../errors/index.ts"
import { retriedAs } from "../errors/index.ts"
import type { FailureCause, TurnOutcome } from "../turn-outcome.ts"
import type { Pinned, RetryPolicy } from "./instructions.ts"
import { endTurn, stand } from "./lifecycle.ts"
import { firstPrompt, mayBeInTurn, turnStamp } from "./pending-work.ts"
import type { Failure } from "./queue-state.ts"
import type { Session } from "./session.ts"
import type { Standing } from "./standing.ts"
import { noteOf, queued } from "./standing.ts"
import type { Transition } from "./transition.ts"
import { amend, amendWith, together, when } from "./transition.ts"

/** What follows a turn that failed, or that spex cuts short. */

const passing: ReadonlyArray<Failure["kind"]> = ["rateLimit", "overload", "network", "agentDied", "surroundings"]

const [usualDelaySeconds, longestBackoffSeconds] = [60, 3600]

/** No model is called for such a retry, so it is made whatever the user's `retry` says. */
const forSurroundings: RetryPolicy = { attempts: 9, delaySeconds: 4 }

/** When to try again, after this many retries. Null if that could not help, or is not allowed. */
export const retryTime = ({ kind, resetAt }: FailureCause, retries: number, users: RetryPolicy | null, at: string) => {
  const policy = kind === "surroundings" ? forSurroundings : users
  if (policy === null || retries >= (policy.attempts ?? 0)) return null
  if (kind === "needsCompaction") return at
  if (!passing.includes(kind) && !(kind === "quota" && resetAt !== null)) return null
  if (resetAt !== null && resetAt > at) return resetAt
  const { delaySeconds = usualDelaySeconds } = policy
  const seconds = Math.min(delaySeconds * 2 ** retries, Math.max(delaySeconds, longestBackoffSeconds))
  return new Date(Date.parse(at) + seconds * 1000).toISOString()
}

const hourMs = 3_600_000

/** A quota with no time may never lift. A rate limit with none is mostly over within minutes. */
const outlastsTheHour = ({ kind, resetAt }: FailureCause, at: string) =>
  resetAt === null
    ? kind === "quota"
    : (kind === "quota" || kind === "rateLimit") && Date.parse(resetAt) - Date.parse(at) > hourMs

const unknownCause: FailureCause = { kind: "other", resetAt: null }

/** The session reads `queued` until its retry, or else `error`. */
export const failed =
  ({ detail, cause = unknownCause }: Omit<TurnOutcome, "kind">, policy: RetryPolicy | null): Transition =>
  (session, at) => {
    const last = session.queue.failure
    const before = last?.retries ?? 0
    const compactingFailed = cause.kind === "needsCompaction" && last?.kind === cause.kind
    const hasFallback =
      (policy?.fallback ?? session.launcher.name) !== session.launcher.name && session.reviews === null
    const fallsBack = hasFallback && outlastsTheHour(cause, at)
    const retryAt = fallsBack ? at : compactingFailed ? null : retryTime(cause, before, policy, at)
    const failure = { kind: cause.kind, detail, at, retries: before + (retryAt === null ? 0 : 1), retryAt, seen: false }
    return together(
      stand(retryAt === null ? { kind: "failed", note: detail } : queued(detail)),
      amend({ queue: { failure: { ...failure, ...(fallsBack && { fallsBack }) } }, state: { provisional: null } })
    )(session, at)
  }

/** The supervisor was killed in the middle of the launch, so the next supervisor finishes it. */
const wasLeftHalfLaunched = (session: Session, { cause }: TurnOutcome) =>
  cause?.kind === "launchKilled" && session.queue.wasQueued && firstPrompt(session) !== undefined

/** Ends a turn that no Stop hook ended. What the agent had declared counts first. */
export const turnEnded =
  (outcome: TurnOutcome, declared: Standing | null, policy: RetryPolicy | null): Transition =>
  (session, at) => {
    if (!mayBeInTurn(session)) return null
    if (outcome.kind !== "failed" || declared !== null) return endTurn(outcome, declared)(session, at)
    return (wasLeftHalfLaunched(session, outcome) ? endTurn(outcome, queued()) : failed(outcome, policy))(session, at)
  }

/** Written before the turn is interrupted, so that whoever records its end gives the reason. */
export const wentPastLimit = (limit: "minutes" | "tokens", tokensUsed: number) =>
  amendWith((_, at) => ({ queue: { limitHit: { at, limit, tokensUsed } } }))

/** Like `wentPastLimit`. A worker that takes messages is told why, once, and carries on. */
export const stalled = (takesMessages: boolean) =>
  amendWith((session) => ({
    queue: { stall: { turn: turnStamp(session), carriesOn: takesMessages && session.queue.stall === null } }
  }))

const editFailure = (fields: Partial<Failure>) =>
  amendWith(({ queue: { failure } }) => failure && { queue: { failure: { ...failure, ...fields } } })

/** A person has stepped in, so retries, stalls and send-backs are counted afresh. */
export const steppedIn = together(
  when(({ queue }) => queue.failure?.seen === false, editFailure({ retries: 0, seen: true })),
  when(({ queue }) => queue.stall !== null, amend({ queue: { stall: null } })),
  when(({ landing }) => landing.timesSentBack > 0, amend({ landing: { timesSentBack: 0 } }))
)

/** Gives a session today's commands and deadlines. Work that lands by itself never loses its check. */
export const repin = (pinned: Pinned) =>
  when(
    ({ instructions }) =>
      JSON.stringify(instructions.pinned) !== JSON.stringify(pinned) &&
      (instructions.finish !== "land" || pinned.check !== null),
    amend({ instructions: { pinned } })
  )

/** Puts a session in line for its next turn, with no more waiting for a retry. */
export const requeue: Transition = (session, at) =>
  together(stand(queued(session.queue.failure && noteOf(session.state.standing))), editFailure({ retryAt: null }))(
    session,
    at
  )

const kindsByRetry = { never: "other", soon: "other", withBackoff: "surroundings", afterResume: "agentDied" } as const

/** Why spex itself could not get a turn going. */
export const failureFrom = (error: SpexError): TurnOutcome => ({
  kind: "failed",
  detail: error.message,
  cause: { kind: kindsByRetry[retriedAs(error)], resetAt: null }
})

/** The message that a retry sends. The conversation already holds the prompt, so the prompt is not repeated. */
export const continuation = (reason: string | null) =>
  `Your last turn was cut short.${reason ? ` ${reason}` : ""}\n\nSee what is already done, carry on from there, and declare as usual.`
