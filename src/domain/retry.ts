/** What follows a turn that failed. */

import type { SpexError } from "./errors/index.ts"
import { endTurn, type FailureCause, mayBeInTurn, queued, type Standing, stand, type TurnOutcome } from "./lifecycle.ts"
import { firstPrompt } from "./outbox.ts"
import { exceededLimit } from "./pending-work.ts"
import type { Session } from "./session.ts"
import { amend, type Transition, together, when } from "./transition.ts"
import type { Failure, RetryPolicy } from "./unattended.ts"

const passing: ReadonlyArray<Failure["kind"]> = ["rateLimit", "overload", "network", "agentDied"]

const [usualDelaySeconds, longestBackoffSeconds] = [60, 3600]

/** When to try again, after this many retries. Null if that could not help, or is not allowed. */
export const retryTime = ({ kind, resetAt }: FailureCause, retries: number, policy: RetryPolicy | null, at: string) => {
  if (policy === null || retries >= policy.attempts) return null
  if (!passing.includes(kind) && !(kind === "quota" && resetAt !== null)) return null
  if (resetAt !== null && resetAt > at) return resetAt
  const { delaySeconds = usualDelaySeconds } = policy
  const seconds = Math.min(delaySeconds * 2 ** retries, Math.max(delaySeconds, longestBackoffSeconds))
  return new Date(Date.parse(at) + seconds * 1000).toISOString()
}

const unknownCause: FailureCause = { kind: "other", resetAt: null }

/** The session reads `queued` until its retry, or else `error`. */
export const failed =
  ({ detail, cause = unknownCause }: Omit<TurnOutcome, "kind">, policy: RetryPolicy | null): Transition =>
  (session, at) => {
    const before = session.failure?.retries ?? 0
    const retryAt = retryTime(cause, before, policy, at)
    const failure = { kind: cause.kind, detail, at, retries: before + (retryAt === null ? 0 : 1), retryAt, seen: false }
    const standing: Standing = retryAt === null ? { status: "error", proposal: null, note: detail } : queued(detail)
    return together(stand(standing), amend({ failure, provisional: null }))(session, at)
  }

/** The supervisor was killed in the middle of the launch, so the next supervisor finishes it. */
const wasLeftHalfLaunched = (session: Session, { cause }: TurnOutcome) =>
  cause?.kind === "launchKilled" && session.queuedLaunch !== null && firstPrompt(session) !== undefined

/** Ends a turn that no Stop hook ended. What the agent had declared counts first. */
export const turnEnded =
  (outcome: TurnOutcome, declared: Standing | null, policy: RetryPolicy | null): Transition =>
  (session, at) => {
    if (!mayBeInTurn(session)) return null
    if (outcome.kind !== "failed" || declared !== null) {
      return endTurn({ ...outcome, detail: exceededLimit(session) ?? outcome.detail }, declared)(session, at)
    }
    return (wasLeftHalfLaunched(session, outcome) ? endTurn(outcome, queued()) : failed(outcome, policy))(session, at)
  }

const editFailure =
  (fields: Partial<Failure>): Transition =>
  (session, at) =>
    session.failure && amend({ failure: { ...session.failure, ...fields } })(session, at)

/** A person has stepped in, so retries and send-backs are counted afresh. */
export const attendedTo: Transition = (session, at) =>
  together(
    when(({ failure }) => failure?.seen === false, editFailure({ retries: 0, seen: true })),
    when(
      ({ finish }) => Boolean(finish?.sentBack),
      amend({ finish: session.finish && { ...session.finish, sentBack: 0 } })
    )
  )(session, at)

/** Puts a session in line for its next turn, with no more waiting for a retry. */
export const requeue: Transition = (session, at) =>
  together(stand(queued(session.failure && session.note)), editFailure({ retryAt: null }))(session, at)

const lostAgent = ["SocketRefused", "ServerSilent", "ServerRestarted", "ThreadUnloaded", "FenceTimeout", "LaunchFailed"]

/** Why spex itself could not get a turn going. */
export const causeOf = (error: SpexError): FailureCause => {
  const wentSilent = error._tag === "DeliveryUnconfirmed" && Boolean(error.cause)
  const wasKilled = error._tag === "SpawnRefused" && error.wasKilled
  if (wasKilled || wentSilent || lostAgent.includes(error._tag)) return { kind: "agentDied", resetAt: null }
  return error._tag === "NotLoggedIn" || error._tag === "LoginChanged" ? { kind: "login", resetAt: null } : unknownCause
}

/** The message that a retry sends. The conversation already holds the prompt, so the prompt is not repeated. */
export const continuation = (reason: string | null) =>
  `Your last turn was cut short.${reason ? ` ${reason}` : ""}\n\nSee what is already done, carry on from there, and declare as usual.`
