import { Effect, Either } from "effect"
import { DeliveryUnconfirmed, RpcFailed, SessionWorking } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Message } from "../../domain/record/outbox.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import type { Session } from "../../domain/record/session.ts"
import { tellRecord } from "../../services/agent-reports.ts"
import type { DriverServices } from "../../services/index.ts"
import {
  type Control,
  type Line,
  logFailure,
  type PendingRequest,
  Processes,
  ProcessProbe,
  SessionStore,
  type Taken
} from "../../services/index.ts"
import { prepareResume } from "./fence.ts"
import { turnStateOf } from "./inspect.ts"
import { invocation } from "./invocation.ts"
import { exitsWithin, order } from "./orders.ts"
import { attachedBy, clearRun, liveOwner, requireFree } from "./owner.ts"
import { replyTo, requestOf } from "./requests.ts"
import { savedMessages } from "./saved.ts"
import { requireConversation, startTurn } from "./start-turn.ts"
import { stored, turnOf } from "./stored.ts"

/** How long a keeper may take to exit once its turn is over. */
const closingMs = 20_000

const liveKeeper = (id: SessionId) => Effect.map(liveOwner(id), (owner) => (owner?.kind === "keeper" ? owner : null))

/** The keeper of a turn that is still running. The Stop gate ends a turn a moment before its keeper exits. */
const busyKeeper = (session: Session) =>
  Effect.gen(function* () {
    const keeper = yield* liveKeeper(session.id)
    if (keeper === null) return null
    const isClosing = (yield* turnOf(session.id, keeper.run))?.isClosing
    return (yield* exitsWithin(keeper, isClosing ? closingMs : inTurn(session) ? 0 : 2000)) ? null : keeper
  })

/** Claude Code never runs a message's id twice, so a message that one keeper did not confirm can go to the next keeper. */
const send = (id: SessionId, message: Message) =>
  Effect.gen(function* () {
    const keeper = yield* liveKeeper(id)
    const steer = keeper === null ? Effect.succeed(false) : order(id, keeper, { kind: "send", message })
    const steered = yield* Effect.catchTag(
      steer,
      "AgentSilent",
      (cause) => new DeliveryUnconfirmed({ sessionId: id, detail: cause.summary, cause })
    )
    if (!steered) yield* startTurn(yield* (yield* SessionStore).read(id), message)
    return { state: steered ? "steered" : "started", turnId: null } satisfies Taken
  })

const requests = (session: Session) =>
  Effect.gen(function* () {
    const keeper = yield* liveKeeper(session.id)
    const turn = keeper && (yield* turnOf(session.id, keeper.run))
    if (keeper === null || turn === null || turn.isClosing) return []
    const gone = () => new RpcFailed({ method: "the answer", detail: "its turn has ended" })
    return turn.requests.map(
      (asked): PendingRequest<DriverServices> => ({
        ...requestOf(session, asked),
        decide: (decision) =>
          Either.map(replyTo(asked, decision), (response) => {
            const answer = order(session.id, keeper, { kind: "answer", key: asked.request_id, response })
            return Effect.asVoid(Effect.filterOrFail(answer, Boolean, gone))
          })
      })
    )
  })

const wasSaved: Line["wasSaved"] = (session) =>
  Effect.gen(function* () {
    if ((yield* busyKeeper(session)) !== null || (yield* liveOwner(session.id)) !== null) return null
    const finished = (yield* stored.turn.read(session.id))?.finished ?? []
    return {
      checked: session.agent.outbox.map(({ id }) => id),
      saved: new Set([...finished, ...(yield* savedMessages(session))])
    }
  })

const interrupt = (session: Session) =>
  Effect.gen(function* () {
    const owner = yield* liveOwner(session.id)
    if (owner === null) return false
    if (owner.kind === "attach") return yield* attachedBy(session, owner)
    const wasBusy = yield* order(session.id, owner, { kind: "interrupt" })
    yield* exitsWithin(owner, closingMs)
    return wasBusy
  })

/** Claude Code's interface can't join a running process, so `attach` takes the conversation over between turns. */
const attach: Control["attach"] = (session) =>
  Effect.gen(function* () {
    const { id } = session
    if ((yield* busyKeeper(session)) !== null) return yield* new SessionWorking({ sessionId: id })
    const [{ newId }, { self }] = yield* Effect.all([Processes, ProcessProbe])
    const [run, process] = [yield* newId, (yield* self).identity]
    const isSaved = yield* Effect.gen(function* () {
      yield* requireFree(session)
      // An unread steer that was left in the outbox would keep the Stop gate from ending a turn.
      const found = yield* wasSaved(session)
      if (found !== null) yield* tellRecord(id, { kind: "lookedFor", ...found })
      return yield* Effect.tap(requireConversation(session), () =>
        stored.owner.write(id, { version: 1, kind: "attach", run, process })
      )
    }).pipe(Effect.scoped)
    yield* Effect.addFinalizer(() => clearRun(session, run).pipe(logFailure("Clearing up after attach")))
    const held = yield* tellRecord(id, { kind: "runsAs", process, ...(!isSaved && { nativeId: yield* newId }) })
    return yield* invocation(held, run, isSaved)
  })

export const control: Control = {
  open: (session) =>
    Effect.succeed({
      inspect: (latest) => Effect.zipRight(busyKeeper(latest), turnStateOf(latest)),
      requests,
      send: (message) => send(session.id, message),
      wasSaved,
      interrupt: interrupt(session)
    }),
  staysBusy: (session, patienceMs) =>
    Effect.flatMap(liveKeeper(session.id), (keeper) =>
      keeper === null ? Effect.succeed(false) : Effect.negate(exitsWithin(keeper, patienceMs))
    ),
  prepareResume,
  attach
}
