import { Effect } from "effect"
import { announcedBySubagent, askedBySubagent, awaitsSubagent } from "../../../domain/approval.ts"
import type { SpexError } from "../../../domain/errors/index.ts"
import type { HookEvent, HookEventName, HookReply, ToolCall } from "../../../domain/hook.ts"
import {
  approvalAnswered,
  awaitApproval,
  declareOutcome,
  endFailureStreak,
  toolFailed
} from "../../../domain/lifecycle.ts"
import { limits } from "../../../domain/limits.ts"
import { clip, headline } from "../../../domain/naming.ts"
import { hasUnreadSteer, promptRead, turnSaved } from "../../../domain/outbox.ts"
import type { Session } from "../../../domain/session.ts"
import { sharedStopMark } from "../../../domain/state-paths.ts"
import { stopGate } from "../../../domain/stop-gate.ts"
import { contract } from "../../../domain/teaching.ts"
import { amend, type Transition, together, when } from "../../../domain/transition.ts"
import {
  Files,
  type Git,
  type Harness,
  type Harnesses,
  HookPlane,
  type Notifier,
  type Processes,
  type ProcessProbe,
  Project,
  type SessionStore
} from "../../../services/index.ts"
import { change, now } from "../../helpers/record.ts"
import { channelOf } from "../../helpers/registry.ts"
import { claimOf, reportOutcome } from "../../helpers/turn-outcome.ts"
import { agentProcess, untitled } from "./identify.ts"
import { specGate } from "./spec-gate.ts"

/** All that a gate may use. No server and no event stream is among them, so a gate works with nothing else running. */
export type GateServices =
  Files | Git | Harnesses | HookPlane | Notifier | Processes | ProcessProbe | Project | SessionStore

export type Gate = (
  session: Session,
  event: HookEvent,
  row: Harness
) => Effect.Effect<HookReply, SpexError, GateServices>

const write = (session: Session, ...steps: ReadonlyArray<Transition>) =>
  Effect.as(change(session.id, together(...steps)), null)

const onTool =
  (step: (tool: ToolCall, session: Session, row: Harness) => Transition): Gate =>
  (session, { tool }, row) =>
    tool === null ? Effect.succeed(null) : write(session, step(tool, session, row))

const short = (text: string) => clip(text, limits.noteCharacters)

export const teach = (branch: string | null) =>
  Effect.map(HookPlane, ({ workerCommand }): HookReply => ({ kind: "context", text: contract(workerCommand, branch) }))

/** spex launched it with one prompt, and has neither a terminal nor a channel to it. */
const isUnattended = (session: Session, row: Harness) =>
  session.origin === "dispatched" && channelOf(row, session) === null

const sessionStart: Gate = (session, _, row) =>
  // A thread on the server has the contract among its own settings.
  channelOf(row, session) === null ? teach(isUnattended(session, row) ? session.branch : null) : Effect.succeed(null)

const prompt: Gate = (session, { text, turnId }, row) =>
  Effect.gen(function* () {
    // The launch has recorded its own prompt.
    if (isUnattended(session, row) && session.turn === null) {
      return yield* write(session, amend({ turn: { id: turnId, at: yield* now } }))
    }
    yield* (yield* HookPlane).retract(session)
    const title = headline(text ?? "") || untitled
    // A person may take the conversation up again in a new process.
    const process = channelOf(row, session) === null ? yield* agentProcess : null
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
    if (!ending(session)) return null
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
      when(() => isShared, amend({ provisional: verdict.publish }))
    )
    return yield* write(session, turnSaved(event.turnId, yield* unsavedIds(session, event)), when(ending, publish))
  })

const permissionRequest: Gate = (session, event, row) =>
  Effect.gen(function* () {
    if (event.tool === null || (row.surface.isReviewedByAgent && (yield* row.surface.isReviewedByAgent(event))))
      return null
    const { subject, reason, callId } = event.tool
    // There is nobody to ask, so the harness denies the call.
    if (isUnattended(session, row))
      return yield* write(session, toolFailed(callId, short(`Denied for want of approval: ${subject}`)))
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
      ? Effect.as(reportOutcome(session.id, { kind: "interrupted", detail: "The turn was interrupted." }), null)
      : Effect.succeed(null),
  Stop: stop
}
