import { Struct } from "effect"
import { approvalId } from "../approval.ts"
import type { ErrorTag } from "../errors/index.ts"
import type { SessionId } from "../ids.ts"
import type { LandingStanding } from "../work.ts"
import { listPaths } from "../work.ts"
import { stuckAfter } from "./gate-state.ts"
import { needOf } from "./need.ts"
import { declarationOf, isUnstarted, needsSupervisor, nextStep, turnStamp } from "./pending-work.ts"
import type { Phase } from "./phase.ts"
import { phaseOf, shownAs } from "./phase.ts"
import { named } from "./phase-text.ts"
import { holdsOf } from "./reviewing.ts"
import type { Liveness, Session } from "./session.ts"

/** Whether the shared server could take a delivery. Null for a session that doesn't use one now. */
export type ServerHealth = "up" | "down" | null

/** What a session's record can't tell. */
export interface Outlook {
  readonly liveness: Liveness
  readonly server: ServerHealth
  readonly landing: LandingStanding
  /** Its branch's latest commit, where that may differ from the one that was checked. */
  readonly head?: string | null | undefined
  /** Of the sessions that it waits for. */
  readonly titles?: ReadonlyMap<SessionId, string>
  /** Why no new task starts. */
  readonly pause?: string | null
  readonly isHalted?: boolean
}

const phaseSeen = (session: Session, { landing, titles, pause, isHalted }: Outlook): Phase => {
  const phase = phaseOf(session)
  if (phase.name === "landed" || phase.name === "finished")
    return { name: !landing.isAll ? "finished" : landing.revertedBy ? "reverted" : "landed" }
  if (!("waitingFor" in phase) || !needsSupervisor(session)) return phase
  if (isHalted) return { ...phase, waitingFor: { kind: "halted" } }
  if (phase.waitingFor.kind === "session") {
    const { sessions } = phase.waitingFor
    return { ...phase, waitingFor: { ...phase.waitingFor, titles: sessions.map((id) => titles?.get(id) ?? "") } }
  }
  const isHeldBack = pause && phase.waitingFor.kind === "slot" && isUnstarted(session)
  return isHeldBack ? { ...phase, waitingFor: { kind: "pause", reason: pause } } : phase
}

export const hasTurnSinceCheck = (session: Session) =>
  session.landing.check !== null && turnStamp(session) > session.landing.check.at

/** The public shape of a session: what `--json` prints. */
export const viewOf = (session: Session, outlook: Outlook, phase = phaseSeen(session, outlook)) => ({
  id: session.id,
  title: session.title,
  launcher: session.launcher.name,
  harness: session.launcher.harness,
  /** Null where the agent's own setting is in force. */
  model: session.launcher.settings.model ?? null,
  effort: session.launcher.settings.effort ?? null,
  origin: session.origin,
  ...shownAs(session),
  phase: { ...phase, since: session.state.since },
  /** What it needs a person for, and how to give that. */
  need: needOf(session, phase),
  /** What the worker said as it finished. It stays when the work can't land, and the status is `asking`. */
  declaration: declarationOf(session),
  waitingFor: "waitingFor" in phase ? phase.waitingFor : null,
  /** What the supervisor is about to do, now that the turn has ended: send a queued message, or finish the work. */
  next: nextStep(session),
  finish: session.instructions.finish,
  /** What keeps its work from landing unreviewed. */
  holds: holdsOf(session),
  /** The launcher of the agent that reviews its work, and what that agent last said. */
  reviewer: session.instructions.reviewer?.name ?? null,
  verdict: session.landing.review?.verdict ?? null,
  check: session.landing.check,
  /** The branch has moved on from the commit that was checked. */
  checkIsOld: hasTurnSinceCheck(session) && outlook.head !== session.landing.check?.head,
  /** How many retries the session's latest failures have had. */
  retries: session.queue.failure?.retries ?? 0,
  queuedMessages: session.agent.forNextTurn.length,
  liveness: isUnstarted(session) ? ("offline" as Liveness) : outlook.liveness,
  stopped: session.state.stopped,
  worktree: session.worktree,
  cwd: session.cwd,
  ports: session.ports,
  branch: session.branch,
  base: session.base,
  node: session.node,
  nativeId: session.agent.nativeId,
  createdAt: session.createdAt,
  updatedAt: session.updatedAt,
  server: isUnstarted(session) ? null : outlook.server,
  landed: (outlook.landing.isAll && !outlook.landing.revertedBy && session.landing.landed?.commit) || null,
  /** Its last landing, while the base has that and the session has gone on since. */
  landedEarlier:
    (outlook.landing.isOnBase &&
      !outlook.landing.isAll &&
      !outlook.landing.revertedBy &&
      session.landing.landed?.commit) ||
    null,
  /** The base's commit that takes its last landing back. */
  reverted: outlook.landing.revertedBy,
  issue: session.source?.kind === "issue" ? Struct.omit(session.source, "kind") : null,
  /** The session that this one was stacked on. */
  stackedOn: session.stack?.parent ?? null,
  /** The pull request as its forge last reported it. */
  pullRequest: session.landing.pullRequest,
  approval: session.state.approval && { id: approvalId(session.state.approval) },
  stuck:
    session.gates.toolFailures !== null && session.gates.toolFailures.count >= stuckAfter
      ? { failures: session.gates.toolFailures.count, lastError: session.gates.toolFailures.lastError }
      : null,
  unread: session.agent.outbox.filter(({ state }) => state === "queued" || state === "steered").length,
  hookFailure: session.gates.hookFailure,
  /** Why the status could not be checked against the agent, or could not be stored once it had been. */
  statusError: null as { readonly tag: ErrorTag; readonly message: string } | null
})
export type SessionView = ReturnType<typeof viewOf>

/** Whether the session will move on with no help from a person. */
export const isWorking = ({ status, stopped, next }: SessionView) =>
  status === "active" || (status === "queued" && !stopped) || next !== null

/** By a session's id, those that wait for its work to land. */
export const waitingByAwaited = (views: ReadonlyArray<SessionView>) => {
  const waiting = new Map<SessionId, Array<SessionView>>()
  for (const view of views) {
    for (const id of view.waitingFor?.kind === "session" ? view.waitingFor.sessions : [])
      waiting.get(id)?.push(view) ?? waiting.set(id, [view])
  }
  return waiting
}

export const awaitedText = (waiting: ReadonlyArray<Pick<SessionView, "id" | "title">>) =>
  `${listPaths(waiting.map(({ id, title }) => named(id, title)))} ${waiting.length === 1 ? "waits" : "wait"} for it to land.`
