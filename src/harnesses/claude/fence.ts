/** The readiness fence: this session, and no other, owns the conversation, and at most one process of its own has it open. */
import { Effect } from "effect"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Control } from "../../services/index.ts"
import { requireSoleOwner } from "../shared/ownership.ts"
import { currentCommand } from "../shared/program.ts"
import { turnStateOf } from "./inspect.ts"
import { attachedBy, clearDeadOwner, liveOwner, lockOwner, requireNoOtherHolder } from "./owner.ts"
import { requireConversation } from "./start-turn.ts"

/** No process runs between turns, so a resume starts none. The next message starts one. */
export const prepareResume: Control["prepareResume"] = (session) =>
  Effect.gen(function* () {
    const { id } = session
    const { nativeId } = session.agent
    const launcher = { ...session.launcher, command: yield* currentCommand(session) }
    yield* Effect.scoped(Effect.zipRight(lockOwner(id), clearDeadOwner(session)))
    const isSaved = yield* requireConversation(session)
    const state = inTurn(session) ? yield* turnStateOf(session) : null

    const prove = Effect.gen(function* () {
      if (nativeId !== null) yield* requireSoleOwner({ threadId: nativeId, owner: id, recorded: nativeId })
      const owner = yield* liveOwner(id)
      if (owner?.kind === "attach") return yield* attachedBy(session, owner)
      yield* requireNoOtherHolder(session, owner)
    })
    const isNew = !isSaved && state?._tag !== "Running"
    const notice = isNew ? "Claude Code never saved the first prompt, so this is a new conversation." : null
    return {
      key: `${id} ${nativeId}`,
      prove,
      ended: state?._tag === "Ended" ? state.outcome : null,
      found: session.state.stopped ? { launcher } : null,
      notice
    }
  })
