import { Effect } from "effect"
import { awaitsSubagent } from "../../../domain/approval.ts"
import type { HookEvent } from "../../../domain/hook.ts"
import { endFailureStreak } from "../../../domain/record/gate-state.ts"
import { declareOutcome, setProvisional } from "../../../domain/record/lifecycle.ts"
import { hasUnreadSteer, turnSaved } from "../../../domain/record/outbox.ts"
import type { Session } from "../../../domain/record/session.ts"
import { together, when } from "../../../domain/record/transition.ts"
import { sharedStopFile } from "../../../domain/state-paths.ts"
import { stopGate } from "../../../domain/stop-gate.ts"
import { Files, HookPlane, Project } from "../../../services/index.ts"
import { declaredBy } from "../../records/turn-outcome.ts"
import { type Gate, short, write } from "./gate.ts"

/** A harness whose disk is full still ends its turn, with the conversation held only in its memory. */
const unsavedIds = ({ agent: { outbox } }: Session, { transcript }: HookEvent) =>
  transcript === null
    ? Effect.succeed([])
    : Effect.flatMap(Files, ({ findLastLine }) =>
        Effect.filter(
          outbox.map(({ id }) => id),
          (id) => Effect.map(findLastLine(transcript, new RegExp(`"${id}"`)), (line) => line === null)
        )
      )

export const stop: Gate = (session, event) =>
  Effect.gen(function* () {
    // The agent is about to read a message that cancels whatever it has declared, and will stop again after that.
    const ending = (latest: Session) => !hasUnreadSteer(latest, event.turnId)
    if (!ending(session) || event.hasBusySubagents) return null
    const verdict = stopGate({
      declared: yield* declaredBy(session),
      hasBackgroundCommands: event.hasBackgroundCommands && session.origin === "dispatched",
      isReviewer: session.reviews !== null,
      blockedBefore: event.blockedBefore,
      lastMessage: event.text && short(event.text),
      spex: (yield* HookPlane).workerCommand
    })
    if ("block" in verdict) return { kind: "block", text: verdict.block }
    const isShared = yield* (yield* Files).exists(sharedStopFile((yield* Project).stateDir, session.id))
    const publish = together(
      declareOutcome(verdict.publish),
      endFailureStreak,
      // A mended record has an older provisional standing, which must not outlast this one.
      when((latest) => isShared || !awaitsSubagent(latest), setProvisional(isShared ? verdict.publish : null))
    )
    return yield* write(session, turnSaved(event.turnId, yield* unsavedIds(session, event)), when(ending, publish))
  })
