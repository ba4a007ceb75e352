import { Effect } from "effect"
import { inTurn, stand, working } from "../../../domain/lifecycle.ts"
import { headline } from "../../../domain/naming.ts"
import { isInOutbox, promptRead } from "../../../domain/outbox.ts"
import type { Session } from "../../../domain/session.ts"
import { amend, when } from "../../../domain/transition.ts"
import { HookPlane, logFailure } from "../../../services/index.ts"
import { now } from "../../helpers/record.ts"
import { refreshGitFolder } from "../../helpers/refresh-git-folder.ts"
import { can, type Gate, write } from "./gate.ts"
import { agentProcess, untitled } from "./identify.ts"

/**
 * spex gets the worktree ready before it sends a prompt. For a prompt that a person types into the agent, the hook has
 * to.
 */
const startsTurnByHand = (session: Session) =>
  session.origin === "dispatched" &&
  !inTurn(session) &&
  !session.outbox.some(({ state }) => state === "sending" || state === "queued")

export const prompt: Gate = (session, { text, turnId, isReport }, row) =>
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
