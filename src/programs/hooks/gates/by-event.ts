import { Effect } from "effect"
import { announcedBySubagent, askedBySubagent, awaitsSubagent } from "../../../domain/approval.ts"
import type { HookEventName, HookReply, ToolCall } from "../../../domain/hook.ts"
import { clip } from "../../../domain/naming.ts"
import { endFailureStreak, toolFailed } from "../../../domain/record/gate-state.ts"
import { approvalAnswered, awaitApproval } from "../../../domain/record/lifecycle.ts"
import type { Session } from "../../../domain/record/session.ts"
import { asking } from "../../../domain/record/standing.ts"
import { type Transition, together, when } from "../../../domain/record/transition.ts"
import { contract } from "../../../domain/teaching.ts"
import { type Harness, HookPlane, interrupted } from "../../../services/index.ts"
import { reportOutcome } from "../../records/turn-outcome.ts"
import { can, type Gate, short, write } from "./gate.ts"
import { prompt } from "./prompt.ts"
import { specGate } from "./spec.ts"
import { stop } from "./stop.ts"

const onTool =
  (step: (tool: ToolCall, session: Session, row: Harness) => Transition): Gate =>
  (session, { tool }, row) =>
    tool === null ? Effect.succeed(null) : write(session, step(tool, session, row))

export const teach = (session: Session | null) =>
  Effect.map(HookPlane, ({ workerCommand }): HookReply => ({ kind: "context", text: contract(workerCommand, session) }))

const sessionStart: Gate = (session, _, row) =>
  can(session, row).givesContract ? Effect.succeed(null) : teach(session)

const permissionRequest: Gate = (session, event, row) =>
  Effect.gen(function* () {
    if (event.tool === null || (row.surface.isReviewedByAgent && (yield* row.surface.isReviewedByAgent(event))))
      return null
    const { subject, reason, callId } = event.tool
    // There is nobody to ask, so the harness denies the call.
    if (session.origin === "dispatched" && !can(session, row).approvals)
      return yield* write(session, toolFailed(callId, short(`Denied for want of approval: ${subject}`)))
    // The supervisor sees the whole request, and either answers it or shows it.
    if (session.instructions.allowed.some((one) => one.subject === short(subject))) return null
    const text = [
      `Approval needed: ${subject}`,
      ...(reason ? [`Reason: ${reason}`] : []),
      ...(event.subagentId === null ? [] : [askedBySubagent])
    ].join("\n")
    const requestId = event.subagentId === null ? null : announcedBySubagent(event.subagentId)
    return yield* write(session, awaitApproval(short(subject), asking("approval", short(text)), requestId))
  })

export const subagentGates: Partial<Record<HookEventName, Gate>> = {
  PermissionRequest: permissionRequest,
  PostToolUse: onTool(({ subject }) =>
    when((session) => awaitsSubagent(session) && session.state.approval?.subject === short(subject), approvalAnswered)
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
      when(
        ({ state: { approval } }) => origin === "self-started" || approval?.subject === short(subject),
        approvalAnswered
      )
    )
  ),
  PostToolUseFailure: onTool(({ callId, error }) =>
    together(approvalAnswered, toolFailed(callId, clip(error ?? "The tool gave no reason.", 2000)))
  ),
  Interrupt: (session, { turnId }) =>
    (session.agent.turn?.id ?? turnId) === turnId
      ? Effect.as(reportOutcome(session.id, interrupted), null)
      : Effect.succeed(null),
  Stop: stop,
  StopFailure: (session, { text }) =>
    Effect.as(reportOutcome(session.id, { kind: "failed", detail: short(text || "The turn failed.") }), null)
}
