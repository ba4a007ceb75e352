/** Gives a session the turn that it has been waiting for. Each step reads the record afresh, under its ticket. */

import { Effect } from "effect"
import { RecordCorrupt, type SpexError } from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { queued, stand, type TurnOutcome, working } from "../../../domain/lifecycle.ts"
import { queuedIn, releaseHeld } from "../../../domain/outbox.ts"
import { isUnstarted, nextStep, wantsSlot } from "../../../domain/pending-work.ts"
import { causeOf, continuation, failed } from "../../../domain/retry.ts"
import type { Session } from "../../../domain/session.ts"
import { amend, type Transition, together, when } from "../../../domain/transition.ts"
import { Git, HookPlane, logFailure, Project, SessionStore, type TurnReports } from "../../../services/index.ts"
import { change, now } from "../../helpers/record.ts"
import { controlOf, harnessOf } from "../../helpers/registry.ts"
import { reportOutcome, retryPolicyFor } from "../../helpers/turn-outcome.ts"
import { turnReports } from "../../helpers/turn-state.ts"
import { fencedResume, resumeIfUnmigrated } from "../../session/helpers/fenced-resume.ts"
import { reservePorts } from "../../session/helpers/launch-options.ts"
import { openLine, prepareForTurn } from "../../session/helpers/line.ts"
import { redeliver, sendMessage } from "../../session/helpers/outbox.ts"
import { discardWorktree, prepareWorktree } from "../../session/helpers/worktree.ts"

const whileWanted =
  (...steps: ReadonlyArray<Transition>): Transition =>
  (session, at) =>
    when((latest) => wantsSlot(latest, at), ...steps)(session, at)

const outcomeOf = (error: SpexError): TurnOutcome => ({ kind: "failed", detail: error.message, cause: causeOf(error) })

/** The worktree starts from where the base stands now, so it has any work that the session was waiting for. */
const makeWorktree = (waiting: Session) =>
  Effect.gen(function* () {
    const { id, base } = waiting
    const launcher = yield* (yield* harnessOf(waiting)).driver.preflight(waiting.launcher)
    yield* (yield* HookPlane).install
    // An earlier attempt may have been killed.
    yield* discardWorktree(waiting)
    const { baseCommit } = base === null ? waiting : yield* (yield* Git).resolveBase((yield* Project).root, base)
    const session = yield* change(
      id,
      amend({ launcher, baseCommit, ports: waiting.ports ?? (yield* reservePorts(id)) })
    )
    yield* Effect.tapError(prepareWorktree(session, "waited"), () =>
      discardWorktree(session).pipe(logFailure("Removing a half-made worktree"))
    )
  })

const firstTurn = (id: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const ticket = yield* store.acquireTicket(id)
    const waiting = yield* store.read(id)
    if (!isUnstarted(waiting) || !wantsSlot(waiting, yield* now)) return
    const [prompt] = queuedIn(waiting, yield* store.timeline(id))
    if (prompt === undefined) return yield* new RecordCorrupt({ file: `runs/${id}`, detail: "its prompt is missing" })
    yield* makeWorktree(waiting)

    const session = yield* change(id, stand(working))
    // A driver reports a failed launch before it fails, but only its error says whether a retry could help.
    const reported: Array<TurnOutcome> = []
    const reports: TurnReports = { ...turnReports, ended: (_, one) => Effect.sync(() => void reported.push(one)) }
    yield* Effect.catchAll((yield* harnessOf(session)).driver.start({ session, ticket, prompt, reports }), (error) =>
      Effect.gen(function* () {
        const isRunning = reported.length === 0 && !isUnstarted(yield* store.read(id))
        if (isRunning) return yield* logFailure("Finishing a launch")(Effect.fail(error))
        reported.push(reported[0]?.cause ? reported[0] : outcomeOf(error))
      })
    )
    const outcome = reported.at(-1)
    if (outcome !== undefined) yield* reportOutcome(id, outcome)
  }).pipe(Effect.scoped)

/** Delivers the session's waiting messages. If there are none, its last turn failed, and the agent is told to carry on. */
const sendWhatIsOwed = (id: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const { session, line } = yield* openLine(id)
    if (!wantsSlot(session, yield* now)) return
    if (nextStep(session) === "message") {
      yield* change(id, together(releaseHeld(yield* store.timeline(id)), stand(queued())))
    }
    yield* prepareForTurn(session)
    if ((yield* redeliver(line, id)) > 0) return
    const latest = yield* store.read(id)
    if (latest.status === "queued") yield* sendMessage(line, id, continuation(latest.note))
  }).pipe(Effect.scoped)

const laterTurn = (session: Session) =>
  Effect.gen(function* () {
    const { id, failure } = session
    yield* (yield* HookPlane).install
    const resume = fencedResume(id, yield* Effect.scope)
    yield* failure?.kind === "agentDied" ? resume : resumeIfUnmigrated(id)
    // The last turn may still be ending. If the agent stays busy, a supervisor that was killed had already begun the
    // next turn.
    if (yield* (yield* controlOf(session)).staysBusy(session, 10_000)) {
      yield* change(id, whileWanted(stand(working)))
      return
    }
    yield* Effect.catchTag(
      sendWhatIsOwed(id),
      "SocketRefused",
      "ThreadUnloaded",
      "ThreadMissing",
      "WorktreeMissing",
      () => Effect.zipRight(resume, sendWhatIsOwed(id))
    )
  }).pipe(Effect.scoped)

/** Another command has the session, or has just changed it. The next plan says whether it still wants a turn. */
const isOvertaken = ({ _tag }: SpexError) =>
  ["TicketHeld", "StalePending", "SessionStopped", "UnknownSession", "StoreFailed"].includes(_tag)

/** Node and git each have their own words for it. What the user's `setup` prints proves nothing about the disk. */
const isDiskFull = ({ _tag, summary }: SpexError) =>
  _tag !== "SetupFailed" && /\b(ENOSPC|EDQUOT)\b|No space left on device|Disk quota exceeded/.test(summary)

/** A session that meets a full disk keeps its place in the queue, and goes on once there is room. */
export const takeNextTurn = (session: Session) =>
  Effect.gen(function* () {
    if (isUnstarted(session)) yield* firstTurn(session.id)
    else yield* laterTurn(session)
  }).pipe(
    Effect.catchIf(
      (error) => !isOvertaken(error) && !isDiskFull(error),
      (error) =>
        Effect.flatMap(retryPolicyFor(session), (policy) =>
          change(session.id, whileWanted(failed(outcomeOf(error), policy)))
        )
    )
  )
