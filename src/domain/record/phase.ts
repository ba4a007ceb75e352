import type { Hold } from "../holds/hold.ts"
import type { SessionId } from "../ids.ts"
import type { Shipping } from "./landing-state.ts"
import { nextStep, outcomeOf } from "./pending-work.ts"
import type { Session } from "./session.ts"
import type { AskCause, Shown, Status } from "./standing.ts"
import { noteOf } from "./standing.ts"

/** Where a session is on its way from the queue to the base. Its `status` is derived from that. */

export type WaitingFor =
  | { readonly kind: "slot" }
  /** These sessions have to land first. */
  | { readonly kind: "session"; readonly sessions: ReadonlyArray<SessionId>; readonly titles?: ReadonlyArray<string> }
  /** `reason` is set if it is the finishing that is tried again. */
  | { readonly kind: "retry"; readonly at: string; readonly attempt: number; readonly reason?: string }
  /** The queue is paused, as other sessions keep failing or asking. */
  | { readonly kind: "pause"; readonly reason: string }
  /** The session was stopped. */
  | { readonly kind: "resume" }
  /** The check of the work ahead of it. */
  | { readonly kind: "check" }
  /** The check fails on this commit of the base alone. */
  | { readonly kind: "base"; readonly commit: string }
  /** The forge: for its checks, a base on which they fail too, a person's review, or its merge. */
  | ({ readonly kind: "forge" } & Pick<Shipping, "waitsFor" | "checks" | "trouble">)
  /** The queue was halted, by `server stop` or a reboot. */
  | { readonly kind: "halted" }

export type Phase =
  | { readonly name: "queued"; readonly waitingFor: WaitingFor }
  | { readonly name: "preparing" }
  | { readonly name: "working" }
  | { readonly name: "asking"; readonly cause: AskCause }
  | { readonly name: "failed" }
  /** The worker is done, and so is whatever `--finish` asked for, short of landing. */
  | { readonly name: "finished" }
  | { readonly name: "inLine"; readonly waitingFor: WaitingFor }
  | { readonly name: "checking" }
  | { readonly name: "reviewing" }
  | { readonly name: "landing" }
  | { readonly name: "shipping"; readonly waitingFor: WaitingFor }
  | { readonly name: "held"; readonly holds: ReadonlyArray<Hold> }
  | { readonly name: "landed" }
  /** A later commit of the base takes its work back. Only git knows that, so `phaseOf` never gives it. */
  | { readonly name: "reverted" }

const turnAwaited = ({ state, instructions: { after }, queue: { failure } }: Session): WaitingFor => {
  if (state.stopped) return { kind: "resume" }
  if (after.length > 0) return { kind: "session", sessions: after }
  return failure?.retryAt ? { kind: "retry", at: failure.retryAt, attempt: failure.retries } : { kind: "slot" }
}

const phaseOnceDone = (session: Session): Phase => {
  const [outcome, { step }] = [outcomeOf(session), session.state]
  if (outcome?.kind === "blocked") return { name: "asking", cause: "cannotLand" }
  if (step !== null && step.name !== "preparing") return { name: step.name }
  const inLine = (waitingFor: WaitingFor): Phase =>
    nextStep(session) === "finish" ? { name: "inLine", waitingFor } : { name: "finished" }
  switch (outcome?.kind) {
    case "shipping": {
      const { waitsFor, checks, trouble } = outcome
      return session.state.stopped
        ? { name: "finished" }
        : { name: "shipping", waitingFor: { kind: "forge", waitsFor, checks, trouble } }
    }
    case "reviewing":
      return { name: nextStep(session) === "finish" ? "reviewing" : "finished" }
    case undefined:
    case "approved":
      return inLine({ kind: "check" })
    case "baseFails":
      return inLine({ kind: "base", commit: outcome.commit })
    case "behind":
      return inLine({ kind: "session", sessions: outcome.sessions })
    case "delayed":
      return inLine({ kind: "retry", at: outcome.retryAt, attempt: outcome.attempts, reason: outcome.trouble.message })
    case "held":
      return { name: "held", holds: outcome.holds }
    case "finished":
    case "landed":
      return { name: outcome.kind }
  }
}

export const phaseOf = (session: Session): Phase => {
  const { standing, step } = session.state
  switch (standing.kind) {
    case "queued":
      return { name: "queued", waitingFor: turnAwaited(session) }
    case "working":
      return { name: step?.name === "preparing" ? "preparing" : "working" }
    case "asking":
      return { name: "asking", cause: standing.cause }
    case "failed":
      return { name: "failed" }
    case "done":
      return phaseOnceDone(session)
  }
}

const statuses: Readonly<Record<Phase["name"], Status>> = {
  queued: "queued",
  preparing: "active",
  working: "active",
  asking: "asking",
  failed: "error",
  finished: "awaiting",
  inLine: "awaiting",
  checking: "awaiting",
  reviewing: "awaiting",
  landing: "awaiting",
  shipping: "awaiting",
  held: "awaiting",
  landed: "awaiting",
  reverted: "awaiting"
}

/** Work that can't land shows the cause, and under it the worker's own note. */
export const shownAs = (session: Session, phase = phaseOf(session)): Shown => {
  const [{ standing }, status, outcome] = [session.state, statuses[phase.name], outcomeOf(session)]
  if (standing.kind !== "done") return { status, proposal: null, note: noteOf(standing) }
  if (outcome?.kind !== "blocked") return { status, proposal: standing.proposal, note: standing.note }
  return { status, proposal: null, note: [outcome.trouble.message, standing.note].filter(Boolean).join("\n\n") }
}

export const statusOf = (session: Session) => statuses[phaseOf(session).name]

export const sessionsAwaitedBy = (session: Session) => {
  const phase = phaseOf(session)
  return "waitingFor" in phase && phase.waitingFor.kind === "session" ? phase.waitingFor.sessions : []
}
