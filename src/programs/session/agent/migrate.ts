import { Effect } from "effect"
import { inTurn } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { Control } from "../../../services/index.ts"
import { Reporter, Worktrees } from "../../../services/index.ts"
import { driverOf } from "../../harness/registry.ts"

/**
 * Brings a session of an earlier release up to date, unless it is in a turn. Its agent is released first, since one
 * that stayed loaded would keep that release's sandbox. The caller holds the ticket.
 */
export const migrateBetweenTurns = (session: Session, control: Control) =>
  Effect.gen(function* () {
    const worktrees = yield* Worktrees
    if (!(yield* worktrees.needsMigration(session))) return
    // A turn that has passed its Stop gate ends within moments.
    if (yield* control.staysBusy(session, inTurn(session) ? 0 : 2000)) return
    yield* (yield* driverOf(session)).release(session)
    yield* (yield* Reporter).progress("Bringing the session's git folder up to date")
    yield* worktrees.migrate(session)
  })
