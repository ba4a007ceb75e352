/** The readiness fence: this session, and no other, owns the conversation, and at most one process of its own has it open. */
import { Effect } from "effect"
import { inTurn } from "../../../domain/record/pending-work.ts"
import type { Fence } from "../../../services/index.ts"
import { requireSoleOwner } from "../ownership.ts"
import { currentCommand } from "../program.ts"
import { turnStateOf } from "./inspect.ts"
import { attachedBy, clearDeadOwner, type Kept, liveOwner, requireNobodyElse } from "./owner.ts"
import { requireConversation } from "./start-turn.ts"

/** No process runs between turns, so a resume starts none. The next message starts one. */
export const prepareResume = (kept: Kept) =>
  Effect.gen(function* () {
    const { agent, session } = kept
    const [{ id }, { nativeId }] = [session, session.agent]
    const launcher = { ...session.launcher, command: yield* currentCommand(session) }
    yield* Effect.scoped(clearDeadOwner(kept))
    const isSaved = yield* requireConversation(kept)
    const state = inTurn(session) ? yield* turnStateOf(kept) : null

    const prove = Effect.gen(function* () {
      if (nativeId !== null) yield* requireSoleOwner({ threadId: nativeId, owner: id, recorded: nativeId })
      const owner = yield* liveOwner(kept)
      if (owner?.kind === "attach") return yield* attachedBy(session, owner)
      yield* requireNobodyElse(kept, owner)
    })
    const isNew = !isSaved && state?._tag !== "Running"
    return {
      key: `${id} ${nativeId}`,
      prove,
      ended: state?._tag === "Ended" ? state.outcome : null,
      found: session.state.stopped ? { launcher } : null,
      notice: isNew ? `${agent.name} never saved the first prompt, so this is a new conversation.` : null
    } satisfies Fence
  })
