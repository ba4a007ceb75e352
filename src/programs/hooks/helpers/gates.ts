import { Effect } from "effect"
import { announcedBySubagent, askedBySubagent, awaitsSubagent } from "../../../domain/approval.ts"
import type { GitFailed } from "../../../domain/errors/index.ts"
import type { HookEvent, HookEventName, HookReply, ToolCall } from "../../../domain/hook.ts"
import {
  approvalAnswered,
  awaitApproval,
  declareOutcome,
  endFailureStreak,
  inTurn,
  stand,
  toolFailed,
  working
} from "../../../domain/lifecycle.ts"
import { limits } from "../../../domain/limits.ts"
import { clip, headline } from "../../../domain/naming.ts"
import { hasUnreadSteer, isInOutbox, promptRead, turnSaved } from "../../../domain/outbox.ts"
import type { Session } from "../../../domain/session.ts"
import { sharedStopMark } from "../../../domain/state-paths.ts"
import { stopGate } from "../../../domain/stop-gate.ts"
import { contract } from "../../../domain/teaching.ts"
import { amend, type Transition, together, when } from "../../../domain/transition.ts"
import type { StateError } from "../../../services/index.ts"
import {
  Files,
  type Git,
  type Harness,
  type Harnesses,
  HookPlane,
  interrupted,
  logFailure,
  type Notifier,
  type Processes,
  type ProcessProbe,
  Project,
  type SessionStore,
  type Supervisor
} from "../../../services/index.ts"
import { change, now } from "../../helpers/record.ts"
import { refreshGitFolder } from "../../helpers/refresh-git-folder.ts"
import { driverIn } from "../../helpers/registry.ts"

import { claimOf, reportOutcome } from "../../helpers/turn-outcome.ts"
import { agentProcess, untitled } from "./identify.ts"
import { specGate } from "./spec-gate.ts"

/** All that a gate may use. No server and no event stream is among them, so a gate works with nothing else running. */
export type GateServices =
  Files | Git | Harnesses | HookPlane | Notifier | Processes | ProcessProbe | Project | SessionStore | Supervisor

export type Gate = (
  session: Session,
  event: HookEvent,
  row: Harness
) => Effect.Effect<HookReply, StateError | GitFailed, GateServices>

const write = (session: Session, ...steps: ReadonlyArray<Transition>) =>
  Effect.as(change(session.id, together(...steps)), null)

const onTool =
  (step: (tool: ToolCall, session: Session, row: Harness) => Transition): Gate =>
  (session, { tool }, row) =>
    tool === null ? Effect.succeed(null) : write(session, step(tool, session, row))

const short = (text: string) => clip(text, limits.noteCharacters)

export const teach = (branch: string | null) =>
  Effect.map(HookPlane, ({ workerCommand }): HookReply => ({ kind: "context", text: contract(workerCommand, branch) }))

const can = (session: Session, row: Harness) => driverIn(row, session).capabilities

const sessionStart: Gate = (session, _, row) =>
  can(session, row).givesContract
    ? Effect.succeed(null)
    : teach(session.origin === "dispatched" ? session.branch : null)

/**
 * spex gets the worktree ready before it sends a prompt. For a prompt that a person types into the agent, the hook has
 * to.
 */
const startsTurnByHand = (session: Session) =>
  session.origin === "dispatched" &&
  !inTurn(session) &&
  !session.outbox.some(({ state }) => state === "sending" || state === "queued")

const prompt: Gate = (session, { text, turnId, isReport }, row) =>
  Effect.gen(function* () {
    // The agent goes back to work, but nobody has said anything to it, so its declaration stands.
    if (isReport && !isInOutbox(session, text ?? "")) {
      return yield* write(
        session,
        when((latest) => !inTurn(latest) && !latest.stopped, stand(working))
      )
    }
    // The launch has recorded the only prompt that such a session gets from spex.
    if (session.origin === "dispatched" && !can(session, row).messages && session.turn === null) {
      return yield* write(session, amend({ turn: { id: turnId, at: yield* now } }))
    }
    yield* (yield* HookPlane).retract(session)
    if (startsTurnByHand(session)) yield* refreshGitFolder(session).pipe(logFailure("Copying your refs to a session"))
    const title = headline(text ?? "") || untitled
    // A person may take the conversation up again in a new process.
    const process = can(session, row).tracksProcess ? null : yield* agentProcess
    return yield* write(
      session,
      when((s) => s.title === untitled, amend({ title })),
      when(() => process !== null, amend({ process })),
      promptRead(text ?? "", turnId)
    )
  })

/** A harness whose disk is full still ends its turn, with the conversation held only in its memory. */
const unsavedIds = ({ outbox }: Session, { transcript }: HookEvent) =>
  transcript === null
    ? Effect.succeed([])
    : Effect.flatMap(HookPlane, ({ findInTranscript }) =>
        Effect.filter(
          outbox.map(({ id }) => id),
          (id) => Effect.map(findInTranscript(transcript, JSON.stringify(id)), (line) => line === null)
        )
      )

const stop: Gate = (session, event) =>
  Effect.gen(function* () {
    // The agent is about to read a message that cancels whatever it has declared, and will stop again after that.
    const ending = (latest: Session) => !hasUnreadSteer(latest, event.turnId)
    if (!ending(session) || event.hasBusySubagents) return null
    const verdict = stopGate({
      claim: yield* claimOf(session),
      blockedBefore: event.blockedBefore,
      lastMessage: event.text && short(event.text),
      spex: (yield* HookPlane).workerCommand
    })
    if ("block" in verdict) return { kind: "block", text: verdict.block }
    const isShared = yield* (yield* Files).exists(sharedStopMark((yield* Project).stateDir, session.id))
    const publish = together(
      declareOutcome(verdict.publish),
      endFailureStreak,
      // A mended record has an older provisional standing, which must not outlast this one.
      when((latest) => isShared || !awaitsSubagent(latest), amend({ provisional: isShared ? verdict.publish : null }))
    )
    return yield* write(session, turnSaved(event.turnId, yield* unsavedIds(session, event)), when(ending, publish))
  })

const permissionRequest: Gate = (session, event, row) =>
  Effect.gen(function* () {
    if (event.tool === null || (row.surface.isReviewedByAgent && (yield* row.surface.isReviewedByAgent(event))))
      return null
    const { subject, reason, callId } = event.tool
    // There is nobody to ask, so the harness denies the call.
    if (session.origin === "dispatched" && !can(session, row).approvals)
      return yield* write(session, toolFailed(callId, short(`Denied for want of approval: ${subject}`)))
    // The supervisor sees the whole request, and either answers it or shows it.
    if (session.allowed.some((one) => one.subject === short(subject))) return null
    const text = [
      `Approval needed: ${subject}`,
      ...(reason ? [`Reason: ${reason}`] : []),
      ...(event.subagentId === null ? [] : [askedBySubagent])
    ].join("\n")
    const requestId = event.subagentId === null ? null : announcedBySubagent(event.subagentId)
    return yield* write(session, awaitApproval(short(subject), short(text), requestId))
  })

export const subagentGates: Partial<Record<HookEventName, Gate>> = {
  PermissionRequest: permissionRequest,
  PostToolUse: onTool(({ subject }) =>
    when((session) => awaitsSubagent(session) && session.approval?.subject === short(subject), approvalAnswered)
  )
}

export const gates: Record<HookEventName, Gate> = {
  SessionStart: sessionStart,
  UserPromptSubmit: prompt,
  PreToolUse: specGate,
  PermissionRequest: permissionRequest,
  PostToolUse: onTool(({ subject }, { origin }) =>
    together(
      endFailureStreak,
      when(({ approval }) => origin === "self-started" || approval?.subject === short(subject), approvalAnswered)
    )
  ),
  PostToolUseFailure: onTool(({ callId, error }) =>
    together(approvalAnswered, toolFailed(callId, clip(error ?? "The tool gave no reason.", 2000)))
  ),
  Interrupt: (session, { turnId }) =>
    (session.turn?.id ?? turnId) === turnId
      ? Effect.as(reportOutcome(session.id, interrupted), null)
      : Effect.succeed(null),
  Stop: stop,
  StopFailure: (session, { text }) =>
    Effect.as(reportOutcome(session.id, { kind: "failed", detail: short(text || "The turn failed.") }), null)
}
