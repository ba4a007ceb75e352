/**
 * The keeper is the parent of one turn's Claude Code, and alone holds its input. It passes on what commands order,
 * writes down how the turn stands, and exits with the turn. No gate depends on it.
 */
import { Effect } from "effect"
import { hookCommand } from "../../domain/hook-command.ts"
import type { SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import { sharedStopFile } from "../../domain/state-paths.ts"
import { tellEnded, tellRecord } from "../../services/agent-reports.ts"
import {
  AgentReports,
  Files,
  HookPlane,
  Images,
  interrupted,
  logFailure,
  ProcessProbe,
  Project,
  SessionStore
} from "../../services/index.ts"
import { type Connection, connect, requireHooks, requireSandbox } from "./connection.ts"
import { gateBindings, surfaceId } from "./hooks.ts"
import { invocation } from "./invocation.ts"
import { clearRun } from "./owner.ts"
import { advance, isAsked, isOver, noProgress, outcomeOf, withoutRequest } from "./progress.ts"
import { imageBlock, type Output, refusalLine, requestLine, responseLine, userLine } from "./protocol.ts"
import { allowed, mayRunUnread, requestOf, unreadableCommand } from "./requests.ts"
import { type Instruction, runFiles, stored, type Turn } from "./stored.ts"

interface Assignment {
  readonly id: SessionId
  readonly run: string
  /** Whether there is a conversation to go on with. */
  readonly isSaved: boolean
}

const startGoverned = (session: Session, { run, isSaved }: Assignment) =>
  Effect.gen(function* () {
    const { argv, ...place } = yield* invocation(session, run, isSaved)
    const agent = yield* connect({ argv: [...argv, "--permission-prompt-tool", "stdio"], ...place })
    const child = yield* (yield* ProcessProbe).inspect(agent.pid)
    if (child !== null) yield* stored.child.write(session.id, { version: 1, run, process: child.identity })
    const hooks = yield* requireHooks(agent, gateBindings)
    const settings = yield* requireSandbox(agent)
    const [files, file] = [yield* Files, sharedStopFile((yield* Project).stateDir, session.id)]
    const isShared = hooks.some(
      ({ event, commandText }) => event === "Stop" && commandText !== hookCommand(surfaceId, event)
    )
    yield* isShared ? files.write(file, "") : files.remove(file, file)
    return { ...agent, mayRunUnread: (command: string) => !argv.includes("plan") && mayRunUnread(settings, command) }
  })

/** Runs the turn until Claude Code has exited, and gives its last state. */
const follow = (
  session: Session,
  agent: Connection & { readonly mayRunUnread: (command: string) => boolean },
  { id, run }: Assignment
) =>
  Effect.gen(function* () {
    let [progress, isClosing, wasInterrupted] = [noProgress, false, false]
    let obeyed: string | null = null
    const given = new Set<string>()

    const carryOut = (instruction: Instruction) =>
      Effect.gen(function* () {
        if (instruction.kind === "interrupt") {
          wasInterrupted = true
          return yield* agent.writeLine(requestLine("interrupt", { cancel_queued: true }))
        }
        if (instruction.kind === "send") {
          const { message } = instruction
          // Claude Code silently drops a repeated message, and the turn would wait for that message for ever.
          if (given.has(message.id)) return
          given.add(message.id)
          const { base64 } = yield* Images
          const images = yield* Effect.forEach(message.images ?? [], (image) =>
            Effect.map(base64(image), (data) => imageBlock(image.mediaType, data))
          )
          if (obeyed === null) {
            // With the record already up to date, the prompt's hook ends before Node starts.
            yield* (yield* HookPlane).retract(session)
            yield* tellRecord(id, { kind: "accepted", message, state: "started", turnId: null })
          }
          progress = { ...progress, open: [...progress.open, message.id] }
          return yield* agent.writeLine(userLine(message, images))
        }
        progress = withoutRequest(progress, instruction.key)
        yield* agent.writeLine(responseLine(instruction.key, instruction.response))
      })

    const takeOrder = Effect.gen(function* () {
      const order = yield* stored.order.read(id)
      if (isClosing || order?.run !== run || order.id === obeyed) return
      yield* carryOut(order.instruction)
      obeyed = order.id
    })

    /** The reply to a request that needs no person's decision. */
    const ownReply = (line: Output) => {
      if (line.type !== "control_request") return null
      if (!isAsked(line)) return refusalLine(line.request_id, "spex doesn't know this request")
      const command = unreadableCommand(line)
      return command !== null && agent.mayRunUnread(command) ? responseLine(line.request_id, allowed) : null
    }

    const state = (): Turn => {
      const { requests, retrying, finished } = progress
      return { version: 1, run, obeyed, requests, retrying, finished, isClosing, outcome: null }
    }

    let written = ""
    while (true) {
      const [event, before] = [yield* agent.events.take, progress.requests]
      if (event.type === "exit") {
        const outcome = wasInterrupted ? interrupted : outcomeOf(progress, event.exit)
        return { ...state(), requests: [], isClosing: true, outcome }
      }
      if (event.type === "order") yield* takeOrder
      else {
        const reply = ownReply(event)
        if (reply === null) progress = advance(progress, event)
        else yield* agent.writeLine(reply)
      }
      if (!isClosing && (wasInterrupted || isOver(progress))) {
        isClosing = true
        yield* agent.close
      }
      if (written !== JSON.stringify(state())) yield* stored.turn.write(id, state())
      written = JSON.stringify(state())
      if (progress.requests === before || isClosing) continue
      const requests = progress.requests.map((asked) => requestOf(session, asked))
      yield* (yield* AgentReports).waitsFor(id, requests).pipe(logFailure("Recording a request"))
    }
  })

export const keepTurn = Effect.fn("keepTurn")(function* (assignment: Assignment) {
  const { id, run } = assignment
  const session = yield* (yield* SessionStore).read(id)
  const turn = yield* Effect.gen(function* () {
    yield* Effect.addFinalizer(() => clearRun(session, run).pipe(logFailure("Clearing up after a turn")))
    const agent = yield* startGoverned(session, assignment)
    const wake = () => void agent.events.unsafeOffer({ type: "order" })
    yield* (yield* Files).watch((yield* runFiles(id)).order, wake)
    // The first order goes ahead of any output, or the turn would look over before it had begun.
    const early = yield* agent.events.takeAll
    wake()
    yield* agent.events.offerAll(early)
    return yield* follow(session, agent, assignment)
  }).pipe(Effect.scoped)
  yield* stored.turn.write(id, turn)
  yield* tellEnded(id, turn.outcome)
})
