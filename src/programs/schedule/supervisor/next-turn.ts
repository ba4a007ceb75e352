import { Effect } from "effect"
import { RecordCorrupt, retriedAs } from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { stand } from "../../../domain/record/lifecycle.ts"
import { queuedIn, releaseKept } from "../../../domain/record/outbox.ts"
import { inTurn, isUnstarted, nextStep, wantsSlot } from "../../../domain/record/pending-work.ts"
import { continuation, failed, failureFrom } from "../../../domain/record/retry.ts"
import type { Session } from "../../../domain/record/session.ts"
import { queued, working } from "../../../domain/record/standing.ts"
import { beginPreparing, enqueue } from "../../../domain/record/steps.ts"
import { together, when } from "../../../domain/record/transition.ts"
import type { TurnOutcome } from "../../../domain/turn-outcome.ts"
import { AgentReports, HookPlane, Locks, logFailure, SessionStore } from "../../../services/index.ts"
import { controlOf } from "../../harness/registry.ts"
import { change, now } from "../../records/change.ts"
import { queueSettings } from "../../records/queue-files.ts"
import { stepOwner } from "../../records/steps.ts"
import { reportOutcome, retryPolicyFor } from "../../records/turn-outcome.ts"
import { fencedResume, resumeIfUnmigrated } from "../../session/agent/fenced-resume.ts"
import { openLine, prepareForTurn } from "../../session/agent/line.ts"
import { redeliver, sendMessage } from "../../session/agent/outbox.ts"
import { handOver } from "../../session/hand-over.ts"
import { startFirstTurn } from "../../session/starting/first-turn.ts"

/** Gives a session the turn that it has been waiting for. Each step reads the record afresh, under its ticket. */

const firstTurn = (id: SessionId) =>
  Effect.gen(function* () {
    const [store, owner] = [yield* SessionStore, yield* stepOwner("spex")]
    const ticket = yield* (yield* Locks).acquireTicket(id)
    const waiting = yield* store.read(id)
    if (!isUnstarted(waiting) || !wantsSlot(waiting, yield* now)) return
    const [prompt] = queuedIn(waiting, yield* store.timeline(id))
    if (prompt === undefined) return yield* new RecordCorrupt({ file: `runs/${id}`, detail: "its prompt is missing" })
    const session = yield* change(id, beginPreparing(owner))

    // A driver reports a failed launch before it fails, but only its error says whether a retry could help.
    const reported: Array<TurnOutcome> = []
    const start = Effect.updateService(startFirstTurn({ session, owner, ticket, prompt }), AgentReports, (reports) => ({
      ...reports,
      ended: (_, outcome) => Effect.sync(() => void reported.push(outcome))
    }))
    yield* Effect.catchAll(start, (error) =>
      Effect.gen(function* () {
        const [first, hasPrompt] = [reported[0], !isUnstarted(yield* store.read(id))]
        if (first === undefined && hasPrompt) return yield* logFailure("Finishing a launch")(Effect.fail(error))
        if (first?.cause) return
        if (hasPrompt || retriedAs(error) !== "soon") return reported.push(failureFrom(error))
        // As when the disk is full. It keeps its place in the queue.
        yield* change(id, when(inTurn, enqueue))
        return yield* Effect.fail(error)
      })
    )
    const outcome = reported.at(-1)
    if (outcome !== undefined) yield* reportOutcome(id, outcome)
  }).pipe(Effect.scoped)

/** Delivers the session's waiting messages. If there are none, its last turn was cut short, and the agent is told to carry on. */
const sendWhatIsOwed = (id: SessionId) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const { session, line } = yield* openLine(id)
    if (!wantsSlot(session, yield* now)) return
    if (nextStep(session) === "message") {
      yield* change(id, together(releaseKept(yield* store.timeline(id)), stand(queued())))
    }
    yield* prepareForTurn(session)
    if ((yield* redeliver(line, id)) > 0) return
    const { standing } = (yield* store.read(id)).state
    if (standing.kind === "queued") yield* sendMessage(line, id, { text: continuation(standing.note), by: "spex" })
  }).pipe(Effect.scoped)

const laterTurn = (session: Session) =>
  Effect.gen(function* () {
    const { id, queue } = session
    yield* (yield* HookPlane).install
    const resume = fencedResume(id, yield* Effect.scope, "spex")
    yield* queue.failure?.kind === "agentDied" ? resume : resumeIfUnmigrated(id, "spex")
    // The last turn may still be ending. If the agent stays busy, a supervisor that was killed had already begun the
    // next turn.
    if (yield* (yield* controlOf(session)).staysBusy(session, 10_000)) {
      yield* change(id, when(wantsSlot, stand(working)))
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

/** After an error that passes soon, the session keeps its place, and the next plan says whether it still wants a turn. */
export const takeNextTurn = (session: Session) =>
  Effect.gen(function* () {
    const fallback = session.queue.failure?.fallsBack && (yield* queueSettings.read)?.fallback
    if (fallback) yield* handOver(session.id, fallback, "spex")
    if (fallback || isUnstarted(session)) yield* firstTurn(session.id)
    else yield* laterTurn(session)
  }).pipe(
    Effect.catchTag("CalledOff", "SessionStopped", "UnknownSession", () => Effect.void),
    Effect.catchIf(
      (error) => retriedAs(error) !== "soon",
      (error) =>
        Effect.flatMap(retryPolicyFor(session), (policy) =>
          change(session.id, when(wantsSlot, failed(failureFrom(error), policy)))
        )
    )
  )
