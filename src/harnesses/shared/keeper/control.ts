import { Effect, Either } from "effect"
import { DeliveryUnconfirmed, NoControlChannel, RpcFailed, SessionWorking } from "../../../domain/errors/index.ts"
import { shortId } from "../../../domain/naming.ts"
import type { Message } from "../../../domain/record/outbox.ts"
import { inTurn } from "../../../domain/record/pending-work.ts"
import { tellRecord } from "../../../services/agent-reports.ts"
import type { Control, DriverServices, PendingRequest, Taken } from "../../../services/index.ts"
import { logFailure, Processes, ProcessProbe, SessionStore } from "../../../services/index.ts"
import { prepareResume } from "./fence.ts"
import { requestsIn, turnStateOf } from "./inspect.ts"
import { exitsWithin, order } from "./orders.ts"
import { attachedBy, clearRun, type Kept, liveOwner, requireFree } from "./owner.ts"
import type { KeptAgent } from "./protocol.ts"
import { requireConversation, startTurn } from "./start-turn.ts"
import { stored, turnOf } from "./stored.ts"

/** How long a keeper may take to exit once its turn is over. */
const closingMs = 20_000

const liveKeeper = (kept: Kept) => Effect.map(liveOwner(kept), (owner) => (owner?.kind === "keeper" ? owner : null))

/** The keeper of a turn that is still running. The Stop gate ends a turn a moment before its keeper exits. */
const busyKeeper = (kept: Kept) =>
  Effect.gen(function* () {
    const keeper = yield* liveKeeper(kept)
    if (keeper === null) return null
    const isClosing = (yield* turnOf(kept, keeper.run))?.isClosing
    return (yield* exitsWithin(keeper, isClosing ? closingMs : inTurn(kept.session) ? 0 : 2000)) ? null : keeper
  })

/** No agent is given one message twice, so a message that one keeper did not confirm can go to the next keeper. */
const send = (kept: Kept, message: Message) =>
  Effect.gen(function* () {
    const [{ id }, keeper] = [kept.session, yield* liveKeeper(kept)]
    const steer = keeper === null ? Effect.succeed(false) : order(kept, keeper, { kind: "send", message })
    const steered = yield* Effect.catchTag(
      steer,
      "AgentSilent",
      (cause) => new DeliveryUnconfirmed({ sessionId: id, detail: cause.summary, cause })
    )
    if (!steered) yield* startTurn({ ...kept, session: yield* (yield* SessionStore).read(id) }, message)
    return { state: steered ? "steered" : "started", turnId: null } satisfies Taken
  })

const requests = (kept: Kept) =>
  Effect.gen(function* () {
    const keeper = yield* liveKeeper(kept)
    const turn = keeper && (yield* turnOf(kept, keeper.run))
    if (keeper === null || turn === null || turn.isClosing) return []
    const gone = () => new RpcFailed({ method: "the answer", detail: "its turn has ended" })
    return requestsIn(kept, turn).map(
      ({ replyTo, ...request }): PendingRequest<DriverServices> => ({
        ...request,
        decide: (decision) =>
          Either.map(replyTo(decision), (response) => {
            const answer = order(kept, keeper, { kind: "answer", key: request.key, response })
            return Effect.asVoid(Effect.filterOrFail(answer, Boolean, gone))
          })
      })
    )
  })

const wasSaved = (kept: Kept) =>
  Effect.gen(function* () {
    const { agent, session } = kept
    if ((yield* busyKeeper(kept)) !== null || (yield* liveOwner(kept)) !== null) return null
    const [checked, finished] = [
      session.agent.outbox.map(({ id }) => id),
      (yield* stored.turn.read(kept))?.finished ?? []
    ]
    const unsure = checked.filter((id) => !finished.includes(id))
    const found = agent.conversation && unsure.length > 0 ? yield* agent.conversation.savedAmong(session, unsure) : []
    return { checked, saved: new Set([...finished, ...found]) }
  })

const interrupt = (kept: Kept) =>
  Effect.gen(function* () {
    const owner = yield* liveOwner(kept)
    if (owner === null) return false
    if (owner.kind === "attach") return yield* attachedBy(kept.session, owner)
    const wasBusy = yield* order(kept, owner, { kind: "interrupt" })
    yield* exitsWithin(owner, closingMs)
    return wasBusy
  })

/** An agent's interface can't join a running process, so `attach` takes the conversation over between turns. */
const attach = (kept: Kept) =>
  Effect.gen(function* () {
    const [{ agent }, { id }] = [kept, kept.session]
    if (!agent.conversation?.inTerminal) {
      const refusal = `${agent.name}'s own interface would run outside the sandbox. Use "spex session log ${shortId(id)} --full --follow" and "send".`
      return yield* new NoControlChannel({ refusal })
    }
    if ((yield* busyKeeper(kept)) !== null) return yield* new SessionWorking({ sessionId: id })
    const [{ newId }, { self }] = yield* Effect.all([Processes, ProcessProbe])
    const [run, process] = [yield* newId, (yield* self).identity]
    const isSaved = yield* Effect.gen(function* () {
      yield* requireFree(kept)
      // An unread steer that was left in the outbox would keep the Stop gate from ending a turn.
      const found = yield* wasSaved(kept)
      if (found !== null) yield* tellRecord(id, { kind: "lookedFor", ...found })
      return yield* Effect.tap(requireConversation(kept), () =>
        stored.owner.write(kept, { version: 1, kind: "attach", run, process })
      )
    }).pipe(Effect.scoped)
    yield* Effect.addFinalizer(() => clearRun(kept, run).pipe(logFailure("Clearing up after attach")))
    const held = yield* tellRecord(id, { kind: "runsAs", process, ...(!isSaved && { nativeId: yield* newId }) })
    return yield* agent.conversation.inTerminal(held, { run, isSaved })
  })

export const controlOf = (agent: KeptAgent): Control => ({
  open: (opened) =>
    Effect.succeed({
      inspect: (session) => Effect.zipRight(busyKeeper({ agent, session }), turnStateOf({ agent, session })),
      requests: (session) => requests({ agent, session }),
      send: (message) => send({ agent, session: opened }, message),
      wasSaved: (session) => wasSaved({ agent, session }),
      interrupt: interrupt({ agent, session: opened })
    }),
  staysBusy: (session, patienceMs) =>
    Effect.flatMap(liveKeeper({ agent, session }), (keeper) =>
      keeper === null ? Effect.succeed(false) : Effect.negate(exitsWithin(keeper, patienceMs))
    ),
  prepareResume: (session) => prepareResume({ agent, session }),
  attach: (session) => attach({ agent, session })
})
