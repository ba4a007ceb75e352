import { Deferred, Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { hookCommand } from "../../domain/hook-command.ts"
import type { Message } from "../../domain/record/outbox.ts"
import type { FakeMachine, Hosted } from "../../services/index.ts"
import { conversationsIn } from "./home.ts"
import { gateBindings, surfaceId } from "./hooks.ts"
import { minimumVersion } from "./preflight.ts"

/** `claude -p` in memory, as far as a keeper talks to it. A test plays the agent's side of each turn. */

/** One run of it, which is one turn. */
export interface FakeTurn {
  /** Steers that the agent has not read. */
  readonly unread: Array<Message>
  /** Writes a message to the saved conversation. */
  readonly save: (message: Message) => void
  readonly print: (line: object) => void
  /** Ends the turn, with these fields in its result. */
  readonly end: (result?: object) => void
  readonly crash: Effect.Effect<void>
}

const home = "/home/.claude"

const decodeInput = jsonDecoder(
  Schema.Union(
    Schema.Struct({
      type: Schema.Literal("user"),
      uuid: Schema.String,
      message: Schema.Struct({ content: Schema.String })
    }),
    Schema.Struct({ type: Schema.Literal("control_request"), request_id: Schema.String })
  )
)

const replies: Readonly<Record<string, object>> = {
  get_hooks_listing: {
    hooks: gateBindings.map(({ event }) => ({ event, commandText: hookCommand(surfaceId, event) }))
  },
  get_settings: { effective: { sandbox: { enabled: true, autoAllowBashIfSandboxed: true } } }
}

/** Adds the program to the world. Gives the turns that are running, by their conversations' ids. */
export const installFakeClaude = ({ programs, files, processes }: FakeMachine) => {
  const turns = new Map<string, FakeTurn>()
  programs.set("claude", {
    answer: ([first]) =>
      first === "--version"
        ? `${minimumVersion} (Claude Code)`
        : JSON.stringify({ loggedIn: true, authMethod: "api_key", configDirectory: home }),
    host: ({ argv, cwd }, onLine) =>
      Effect.gen(function* () {
        const nativeId = argv[argv.findIndex((word) => word === "--resume" || word === "--session-id") + 1] ?? ""
        const [transcript, { pid }] = [`${conversationsIn(home, cwd)}/${nativeId}.jsonl`, processes.start("claude")]
        const exited = yield* Deferred.make<Effect.Effect.Success<Hosted["exited"]>>()
        const exit = (exitCode: number) =>
          Effect.suspend(() => {
            processes.table.delete(pid)
            turns.delete(nativeId)
            return Effect.asVoid(Deferred.succeed(exited, { exitCode, errors: "" }))
          })
        yield* Effect.addFinalizer(() => exit(143))
        const open: Array<string> = []
        const print = (line: object) => onLine(JSON.stringify(line))
        const turn: FakeTurn = {
          unread: [],
          print,
          save: ({ id: uuid, text: content }) => {
            const line = JSON.stringify({ parentUuid: null, type: "user", uuid, timestamp: "", message: { content } })
            files.set(transcript, `${files.get(transcript) ?? ""}${line}\n`)
            open.push(uuid)
          },
          end: (result) => {
            turns.delete(nativeId)
            for (const id of open.splice(0)) print({ type: "command_lifecycle", command_uuid: id, state: "completed" })
            print({ type: "result", is_error: false, ...result })
            print({ type: "system", subtype: "session_state_changed", state: "idle" })
          },
          crash: exit(1)
        }
        const take = (line: string) => {
          const input = Either.getOrNull(decodeInput(line))
          if (input?.type === "control_request") {
            const { request_id } = input
            if (request_id === "end_session") return exit(0)
            print({ type: "control_response", response: { request_id, response: replies[request_id] } })
          } else if (input !== null) {
            const message = { id: input.uuid, text: input.message.content }
            if (turns.has(nativeId)) turn.unread.push(message)
            else turn.save(message)
            turns.set(nativeId, turn)
            print({ type: "system", subtype: "session_state_changed", state: "running" })
          }
          return Effect.void
        }
        const writeLine = (line: string) => Effect.suspend(() => take(line))
        return { pid, writeLine, exited: Deferred.await(exited), end: exit(143) }
      })
  })
  return turns
}
