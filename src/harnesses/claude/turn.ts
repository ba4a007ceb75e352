/** One turn of `claude -p`. Its gates ride its own hooks, and none depends on the keeper. */
import { Effect } from "effect"
import { hookCommand } from "../../domain/hook-command.ts"
import type { Session } from "../../domain/record/session.ts"
import { sharedStopFile } from "../../domain/state-paths.ts"
import { Files, Images, Project } from "../../services/index.ts"
import type { Keeper, KeptTurn } from "../shared/keeper/protocol.ts"
import { connect, requireHooks, requireSandbox } from "./connection.ts"
import { gateBindings, surfaceId } from "./hooks.ts"
import { invocation } from "./invocation.ts"
import { advance, isAsked, isOver, noProgress, outcomeOf, withoutRequest } from "./progress.ts"
import { imageBlock, type Output, refusalLine, requestLine, responseLine, userLine } from "./protocol.ts"
import { allowed, mayRunUnread, unreadableCommand } from "./requests.ts"

export const begin = (session: Session, { run, isSaved, started, changed }: Keeper) =>
  Effect.gen(function* () {
    const { argv, ...place } = yield* invocation(session, run, isSaved)
    const agent = yield* connect({ argv: [...argv, "--permission-prompt-tool", "stdio"], ...place })
    yield* started(agent.pid)
    const hooks = yield* requireHooks(agent, gateBindings)
    const settings = yield* requireSandbox(agent)
    const [files, file] = [yield* Files, sharedStopFile((yield* Project).stateDir, session.id)]
    const isShared = hooks.some(
      ({ event, commandText }) => event === "Stop" && commandText !== hookCommand(surfaceId, event)
    )
    yield* isShared ? files.write(file, "") : files.remove(file, file)

    /** The reply to a request that needs no person's decision. */
    const ownReply = (line: Output) => {
      if (line.type !== "control_request") return null
      if (!isAsked(line)) return refusalLine(line.request_id, "spex doesn't know this request")
      const command = unreadableCommand(line)
      const mayRun = command !== null && !argv.includes("plan") && mayRunUnread(settings, command)
      return mayRun ? responseLine(line.request_id, allowed) : null
    }

    let progress = noProgress
    return {
      send: (message) =>
        Effect.gen(function* () {
          const { base64 } = yield* Images
          progress = { ...progress, open: [...progress.open, message.id] }
          const images = yield* Effect.forEach(message.images ?? [], (image) =>
            Effect.map(base64(image), (data) => imageBlock(image.mediaType, data))
          )
          return yield* Effect.as(agent.writeLine(userLine(message, images)), true)
        }),
      answer: (key, response) =>
        Effect.suspend(() => {
          progress = withoutRequest(progress, key)
          return agent.writeLine(responseLine(key, response))
        }),
      interrupt: agent.writeLine(requestLine("interrupt", { cancel_queued: true })),
      progress: () => ({ ...progress, isOver: isOver(progress) }),
      close: agent.close,
      ended: Effect.gen(function* () {
        while (true) {
          const event = yield* agent.events.take
          if (event.type === "exit") return outcomeOf(progress, event.exit)
          const reply = ownReply(event)
          if (reply === null) progress = advance(progress, event)
          else yield* agent.writeLine(reply)
          changed()
        }
      })
    } satisfies KeptTurn
  })
