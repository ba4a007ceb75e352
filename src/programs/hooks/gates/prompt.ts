import { Effect } from "effect"
import { headline } from "../../../domain/naming.ts"
import { learn } from "../../../domain/record/agent-facts.ts"
import { retitle, stand } from "../../../domain/record/lifecycle.ts"
import { isInOutbox, promptRead } from "../../../domain/record/outbox.ts"
import { inTurn } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import { working } from "../../../domain/record/standing.ts"
import { when } from "../../../domain/record/transition.ts"
import { HookPlane, logFailure } from "../../../services/index.ts"
import { refreshGitFolder } from "../../records/refresh-git-folder.ts"
import { agentProcess, untitled } from "../identify.ts"
import { can, type Gate, write } from "./gate.ts"

/**
 * spex gets the worktree ready before it sends a prompt. For a prompt that a person types into the agent, the hook has
 * to.
 */
const startsTurnByHand = (session: Session) =>
  session.origin === "dispatched" &&
  !inTurn(session) &&
  !session.agent.outbox.some(({ state }) => state === "sending" || state === "queued")

export const prompt: Gate = (session, { text, turnId, isReport }, row) =>
  Effect.gen(function* () {
    // The agent goes back to work, but nobody has said anything to it, so its declaration stands.
    if (isReport && !isInOutbox(session, text ?? "")) {
      return yield* write(
        session,
        when((latest) => !inTurn(latest) && !latest.state.stopped, stand(working))
      )
    }
    // The launch has recorded the only prompt that such a session gets from spex.
    if (session.origin === "dispatched" && !can(session, row).messages && session.agent.turn === null) {
      return yield* write(session, learn({ kind: "began", turnId }))
    }
    yield* (yield* HookPlane).retract(session)
    if (startsTurnByHand(session)) yield* refreshGitFolder(session).pipe(logFailure("Copying your refs to a session"))
    const title = headline(text ?? "") || untitled
    // A person may take the conversation up again in a new process.
    const process = can(session, row).tracksProcess ? null : yield* agentProcess
    return yield* write(
      session,
      when((s) => s.title === untitled, retitle(title)),
      when(() => process !== null, learn({ kind: "runsAs", process })),
      promptRead(text ?? "", turnId)
    )
  })
