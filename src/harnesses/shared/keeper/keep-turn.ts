/**
 * The keeper is the parent of one turn's agent, and alone holds its input. It passes on what commands order, writes down
 * how the turn stands, and exits with the turn.
 */
import { Effect, Fiber, Queue } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { tellEnded, tellRecord } from "../../../services/agent-reports.ts"
import {
  AgentReports,
  Files,
  HookPlane,
  interrupted,
  logFailure,
  ProcessProbe,
  SessionStore
} from "../../../services/index.ts"
import { requestsIn } from "./inspect.ts"
import { clearRun, type Kept } from "./owner.ts"
import type { Assignment, KeptAgent } from "./protocol.ts"
import { type Instruction, stored, type Turn } from "./stored.ts"

/** Runs the turn until the agent has exited, and gives its last state. */
const follow = (kept: Kept, assignment: Assignment) =>
  Effect.gen(function* () {
    const [{ agent, session }, { id }, { run }] = [kept, kept.session, assignment]
    const wake = yield* Queue.dropping<void>(1)
    const changed = () => void wake.unsafeOffer()
    const started = (pid: number) =>
      Effect.gen(function* () {
        const child = yield* (yield* ProcessProbe).inspect(pid)
        if (child !== null) yield* stored.child.write(kept, { version: 1, run, process: child.identity })
      })
    const turn = yield* agent.begin(session, { ...assignment, changed, started })

    let [hasOrder, isClosing, wasInterrupted, hasExited] = [true, false, false, false]
    let obeyed: string | null = null
    const given = new Set<string>()

    const carryOut = (instruction: Instruction) =>
      Effect.gen(function* () {
        if (instruction.kind === "answer")
          return yield* Effect.as(turn.answer(instruction.key, instruction.response), true)
        if (instruction.kind === "interrupt") {
          wasInterrupted = true
          return yield* Effect.as(turn.interrupt, true)
        }
        const { message } = instruction
        if (given.has(message.id)) return true
        given.add(message.id)
        if (obeyed === null) {
          // With the record already up to date, the prompt's hook ends before Node starts.
          yield* (yield* HookPlane).retract(session)
          yield* tellRecord(
            id,
            agent.conversation === null
              ? { kind: "lookedFor", checked: [message.id], saved: new Set([message.id]) }
              : { kind: "accepted", message, state: "started", turnId: null }
          )
        }
        return yield* turn.send(message)
      })

    const takeOrder = Effect.gen(function* () {
      hasOrder = false
      const order = yield* stored.order.read(kept)
      if (order?.run === run && order.id !== obeyed && (yield* carryOut(order.instruction))) obeyed = order.id
    })

    const state = (): Turn => {
      const { requests, retrying, finished } = turn.progress()
      return { version: 1, run, obeyed, requests, retrying, finished, isClosing, outcome: null }
    }

    yield* (yield* Files).watch(yield* stored.order.file(kept), () => {
      hasOrder = true
      changed()
    })
    yield* takeOrder
    const exited = Effect.sync(() => {
      hasExited = true
      changed()
    })
    const ending = yield* Effect.forkScoped(Effect.ensuring(turn.ended, exited))

    let [written, reported] = ["", "[]"]
    while (!hasExited) {
      if (hasOrder && !isClosing && !turn.progress().isOver) yield* takeOrder
      if (!isClosing && (wasInterrupted || turn.progress().isOver)) {
        isClosing = true
        yield* turn.close
      }
      const now = state()
      if (written !== JSON.stringify(now)) yield* stored.turn.write(kept, now)
      if (reported !== JSON.stringify(now.requests) && !isClosing)
        yield* (yield* AgentReports).waitsFor(id, requestsIn(kept, now)).pipe(logFailure("Recording a request"))
      ;[written, reported] = [JSON.stringify(now), JSON.stringify(now.requests)]
      yield* wake.take
    }
    const outcome = yield* Fiber.join(ending)
    return { ...state(), requests: [], isClosing: true, outcome: wasInterrupted ? interrupted : outcome }
  })

export const keepTurn = Effect.fn("keepTurn")(function* (agent: KeptAgent, id: SessionId, assignment: Assignment) {
  const kept = { agent, session: yield* (yield* SessionStore).read(id) }
  const clearUp = Effect.addFinalizer(() => clearRun(kept, assignment.run).pipe(logFailure("Clearing up after a turn")))
  const turn = yield* Effect.scoped(Effect.zipRight(clearUp, follow(kept, assignment)))
  yield* stored.turn.write(kept, turn)
  yield* tellEnded(id, turn.outcome)
})
