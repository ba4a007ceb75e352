import { Effect } from "effect"
import { SessionQueued, SessionStopped, WorktreeMissing } from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { count } from "../../../domain/naming.ts"
import { inTurn, isUnstarted, mayBeInTurn } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { Line } from "../../../services/index.ts"
import { Files, Locks, Reporter, SessionStore } from "../../../services/index.ts"
import { controlOf } from "../../harness/registry.ts"
import { refreshGitFolder } from "../../records/refresh-git-folder.ts"
import { reconcileOver } from "../../records/turn-state.ts"
import { redeliver } from "./outbox.ts"

/** Takes the ticket, which keeps a stop or a close from running in between, and opens a line to the session's agent. */
export const openLine = Effect.fn("openLine")(function* (sessionId: SessionId) {
  const [store, locks] = yield* Effect.all([SessionStore, Locks])
  const control = yield* controlOf(yield* store.read(sessionId))
  yield* locks.acquireTicket(sessionId)
  const session = yield* store.read(sessionId)
  if (session.state.stopped) return yield* new SessionStopped({ sessionId })
  if (isUnstarted(session)) return yield* new SessionQueued({ sessionId })
  return { session, control, line: yield* control.open(session) }
})

/** Gets the worktree ready for a turn, unless one is running. */
export const prepareForTurn = (session: Session) =>
  Effect.gen(function* () {
    if (inTurn(session)) return
    if (!(yield* (yield* Files).exists(session.worktree))) return yield* new WorktreeMissing({ sessionId: session.id })
    yield* refreshGitFolder(session)
  })

/** Records the end of a turn that died unnoticed, and delivers what that turn never saved. */
export const catchUp = (line: Line, session: Session) =>
  Effect.gen(function* () {
    yield* prepareForTurn(mayBeInTurn(session) ? yield* reconcileOver(line, session, "user") : session)
    const messages = yield* redeliver(line, session.id)
    if (messages === 0) return
    yield* (yield* Reporter).notice(`Delivered ${count(messages, "earlier message")} that the agent never got.`)
  })
