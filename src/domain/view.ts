import { approvalId } from "./approval.ts"
import type { ErrorTag } from "./errors/index.ts"
import { stuckAfter } from "./lifecycle.ts"
import { isUnstarted, nextStep, turnStamp, waitingFor } from "./pending-work.ts"
import type { Liveness, Session } from "./session.ts"

/** Whether the shared server could take a delivery. Null for a session that doesn't use one now. */
export type ServerHealth = "up" | "down" | null

/** The public shape of a session: what `--json` prints. */
export const viewOf = (session: Session, liveness: Liveness, server: ServerHealth, landed: boolean) => ({
  id: session.id,
  title: session.title,
  launcher: session.launcher.name,
  harness: session.launcher.harness,
  /** Null where the agent's own setting is in force. */
  model: session.launcher.settings.model ?? null,
  effort: session.launcher.settings.effort ?? null,
  origin: session.origin,
  status: session.status,
  proposal: session.proposal,
  note: session.note,
  waitingFor: waitingFor(session),
  /** What the supervisor is about to do, now that the turn has ended: send a queued message, or finish the work. */
  next: nextStep(session),
  finish: session.finish?.mode ?? null,
  check: session.check,
  /** A turn has begun since that check, so the branch may have moved on from the commit that it was about. */
  checkIsOld: session.check !== null && turnStamp(session) > session.check.at,
  /** How many retries the session's latest failures have had. */
  retries: session.failure?.retries ?? 0,
  queuedMessages: session.held.length,
  liveness: isUnstarted(session) ? ("offline" as Liveness) : liveness,
  stopped: session.stopped,
  worktree: session.worktree,
  cwd: session.cwd,
  ports: session.ports,
  branch: session.branch,
  base: session.base,
  node: session.node,
  nativeId: session.nativeId,
  createdAt: session.createdAt,
  updatedAt: session.updatedAt,
  server: isUnstarted(session) ? null : server,
  landed: (landed && session.landed?.commit) || null,
  /** The session that this one was stacked on. */
  stackedOn: session.stack?.parent ?? null,
  /** The pull request as its forge last reported it. */
  pullRequest: session.pullRequest,
  approval: session.approval && { id: approvalId(session.approval) },
  stuck:
    session.toolFailures !== null && session.toolFailures.count >= stuckAfter
      ? { failures: session.toolFailures.count, lastError: session.toolFailures.lastError }
      : null,
  unread: session.outbox.filter(({ state }) => state === "queued" || state === "steered").length,
  hookFailure: session.hookFailure,
  /** Why the status could not be checked against the agent, or could not be stored once it had been. */
  statusError: null as { readonly tag: ErrorTag; readonly message: string } | null
})
export type SessionView = ReturnType<typeof viewOf>

/** Whether the session will move on with no help from a person. */
export const isWorking = ({ status, stopped, next }: SessionView) =>
  status === "active" || (status === "queued" && !stopped) || next !== null
