/** One `claude -p`, from its start until the scope ends. */
import { Effect, Either, Queue, type Schema } from "effect"
import { decoder } from "../../domain/decode.ts"
import { ConfigInvalid, HooksWouldNotRun, NoAgentSandbox, RpcFailed, SpawnRefused } from "../../domain/errors/index.ts"
import { hookCommand } from "../../domain/hook-command.ts"
import { AgentHost, type Exit, type HookBinding, type HostedSpawn, Project } from "../../services/index.ts"
import { settingsFolder, surfaceId } from "./hooks.ts"
import { describeExit } from "./progress.ts"
import {
  HooksListing,
  type Output,
  readOutput,
  requestLine,
  SettingsInForce,
  streamFlags,
  streamVariables
} from "./protocol.ts"

type Event = Output | { readonly type: "exit"; readonly exit: Exit }

/** How long Claude Code gets to save the conversation and exit, once it has been asked to. */
const exitPatience = "10 seconds"

export const connect = ({ argv, cwd, env }: HostedSpawn) =>
  Effect.gen(function* () {
    const events = yield* Queue.unbounded<Event>()
    const spawn = { argv: [...argv, ...streamFlags], cwd, env: { ...env, ...streamVariables } }
    const agent = yield* (yield* AgentHost).start(spawn, (text) => {
      const line = readOutput(text)
      if (line !== null) events.unsafeOffer(line)
    })
    yield* Effect.forkScoped(Effect.flatMap(agent.exited, (exit) => events.offer({ type: "exit", exit })))

    const { root } = yield* Project
    const refused = (exit: Exit) => {
      // The settings that spex adds are valid, so the fault lies in those that it carried over from the user's files.
      const invalid = /failed validation.*?\((.*)\)/.exec(exit.errors)?.[1]
      if (invalid !== undefined) {
        return new ConfigInvalid({
          file: `${root}/${settingsFolder}`,
          line: null,
          detail: `Claude Code refuses a setting there: ${invalid}`
        })
      }
      return /sandbox/i.test(exit.errors)
        ? new NoAgentSandbox({ detail: exit.errors })
        : new SpawnRefused({ command: argv[0] ?? "", detail: describeExit(exit) })
    }

    /** Waits for the first line that `pick` takes, and drops those before it. */
    const waitFor = <A>(pick: (line: Event) => A | null) =>
      Effect.gen(function* () {
        while (true) {
          const event = yield* events.take
          if (event.type === "exit") return yield* Effect.fail(refused(event.exit))
          const picked = pick(event)
          if (picked !== null) return picked
        }
      })

    /** Only for use before the first message, while there is no other output to miss. */
    const ask = <A, I>(method: string, reply: Schema.Schema<A, I>) =>
      Effect.gen(function* () {
        yield* agent.writeLine(requestLine(method))
        const { response, error } = yield* waitFor((event) =>
          event.type === "control_response" && event.response.request_id === method ? event.response : null
        )
        return yield* Either.mapLeft(decoder(reply)(response), (why) => new RpcFailed({ method, detail: error ?? why }))
      })

    /** Asks Claude Code to end, with whatever it has running. The `exit` event follows. */
    const close = agent
      .writeLine(requestLine("end_session"))
      .pipe(
        Effect.zipRight(Effect.forkScoped(Effect.interruptible(Effect.delay(agent.end, exitPatience)))),
        Effect.asVoid
      )
    return { pid: agent.pid, events, writeLine: agent.writeLine, exited: agent.exited, waitFor, ask, close }
  })

export type Connection = Effect.Effect.Success<ReturnType<typeof connect>>

/**
 * Claude Code drops a whole settings file over one bad value, and a policy can overrule any setting. So spex asks it
 * which settings are in force.
 */
export const requireHooks = ({ ask }: Connection, wanted: ReadonlyArray<HookBinding>) =>
  Effect.gen(function* () {
    const listing = yield* ask("get_hooks_listing", HooksListing)
    const running = listing.hooks.filter(({ disabled }) => !disabled)
    const absent = wanted.filter(
      ({ event }) => !running.some((hook) => hook.commandText === hookCommand(surfaceId, event))
    )
    if (absent.length === 0) return running
    const errors = listing.errors?.map(({ file, path, message }) => [file, path, message].filter(Boolean).join(": "))
    const why =
      errors?.join("; ") || "they are missing, or are switched off by a setting, a policy, --bare or --safe-mode"
    const events = absent.length === wanted.length ? "any of them" : absent.map(({ event }) => event).join(", ")
    return yield* new HooksWouldNotRun({ detail: `Claude Code doesn't load ${events} (${why})` })
  })

export const requireSandbox = ({ ask }: Connection) =>
  Effect.flatMap(ask("get_settings", SettingsInForce), ({ effective }) =>
    effective.sandbox?.enabled && !effective.sandbox.filesystem?.disabled
      ? Effect.succeed(effective)
      : new NoAgentSandbox({
          detail: "a managed policy keeps it off. Ask whoever manages that to allow it"
        })
  )
