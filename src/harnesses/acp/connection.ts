/**
 * One process of the agent, from its start until the scope ends. The protocol's SDK is not used: it would add a tenth of a
 * second to each turn, for the few lines here.
 */
import { Deferred, Effect, Either, Option, Schema } from "effect"
import { decoder, jsonDecoder } from "../../domain/decode.ts"
import { NotLoggedIn, RpcFailed, SpawnRefused } from "../../domain/errors/index.ts"
import { shellWord } from "../../domain/naming.ts"
import type { Session } from "../../domain/record/session.ts"
import { AgentHost, type AgentRights, type Exit, type Hosted } from "../../services/index.ts"
import type { AcpAgent } from "./agent.ts"
import { enclose } from "./enclose.ts"
import { requireVersion } from "./preflight.ts"
import { type Failure, Greeting, type Id, Line, PermissionRequest, Report, Update } from "./wire.ts"

/** Lines are passed on one by one, in the order in which the agent wrote them. */
export type Heard =
  | { readonly kind: "update"; readonly update: Update }
  | { readonly kind: "report"; readonly report: Report }
  | { readonly kind: "request"; readonly id: typeof Id.Type; readonly request: PermissionRequest }
  | { readonly kind: "reply"; readonly id: unknown; readonly reply: Either.Either<unknown, Failure> }
  | { readonly kind: "exit"; readonly exit: Exit }

const readLine = jsonDecoder(Line)
const [readUpdate, readReport, readRequest] = [
  Schema.decodeUnknownOption(Schema.Struct({ update: Update })),
  Schema.decodeUnknownOption(Report),
  Schema.decodeUnknownOption(PermissionRequest)
]

const needsLogin = -32_000

export const describeExit = ({ name }: AcpAgent, { exitCode, errors }: Exit) =>
  `${name} ended with exit code ${exitCode}.\n${errors}`.trim()

export const failureText = ({ message, data }: Failure) =>
  data instanceof Object && "details" in data ? `${message}: ${String(data.details)}` : message

const writeTo = ({ writeLine }: Hosted, fields: object) => writeLine(JSON.stringify({ jsonrpc: "2.0", ...fields }))

export const connect = (
  agent: AcpAgent,
  session: Session,
  run: string,
  { hear, answer }: { readonly hear: (heard: Heard) => void; readonly answer: AgentRights["answer"] }
) =>
  Effect.gen(function* () {
    const { args, cwd, env, confine, advise } = yield* enclose(agent, session, run, answer)
    const awaited = new Map<unknown, Deferred.Deferred<unknown, Failure>>()

    const take = (from: Hosted, { id, method, params, result, error }: typeof Line.Type): Heard | null => {
      if (method === "session/update")
        return Option.getOrNull(Option.map(readUpdate(params), ({ update }) => ({ kind: "update", update })))
      if (method === "_spex/report")
        return Option.getOrNull(Option.map(readReport(params), (report) => ({ kind: "report", report })))
      if (id == null) return null
      if (method == null) {
        const [reply, waiter] = [error ? Either.left(error) : Either.right(result), awaited.get(id)]
        if (waiter === undefined) return { kind: "reply", id, reply }
        Deferred.unsafeDone(waiter, reply)
        return null
      }
      const request = method === "session/request_permission" ? Option.getOrNull(readRequest(params)) : null
      if (request !== null) return { kind: "request", id, request }
      // An agent may ask to have a file written although that was never offered, and spex is outside the sandbox.
      Effect.runSync(writeTo(from, { id, error: { code: -32_601, message: "spex doesn't offer that" } }))
      return null
    }

    const start = (script: string) =>
      Effect.gen(function* () {
        const hosted: Hosted = yield* (yield* AgentHost).start(
          { argv: ["/bin/sh", "-c", script], cwd, env },
          (text) => {
            const heard = Either.getOrNull(Either.map(readLine(text), (line) => take(hosted, line)))
            if (heard !== null) hear(heard)
          }
        )
        return hosted
      })
    const command = `exec ${[...session.launcher.command, ...args].map(shellWord).join(" ")}`
    const child = yield* confine(command, cwd, start, ({ exited }) => exited)
    const write = (fields: object) => writeTo(child, fields)
    yield* Effect.forkScoped(Effect.map(child.exited, (exit) => hear({ kind: "exit", exit })))
    const died = Effect.flatMap(child.exited, (exit) => {
      const detail = [describeExit(agent, exit), advise(exit.errors) ?? []].flat().join("\n")
      return new SpawnRefused({ command: session.launcher.command[0] ?? "", detail })
    })

    /** For the steps before the first prompt, each of which is asked once. */
    const ask = <A, I>(method: string, params: object, reply: Schema.Schema<A, I>) =>
      Effect.gen(function* () {
        const waiter = yield* Deferred.make<unknown, Failure>()
        awaited.set(method, waiter)
        yield* write({ id: method, method, params })
        const answered = Effect.mapError(Deferred.await(waiter), (failure) =>
          failure.code === needsLogin
            ? new NotLoggedIn({ login: agent.login })
            : new RpcFailed({ method, detail: failureText(failure) })
        )
        return yield* Either.mapLeft(
          decoder(reply)(yield* Effect.raceFirst(answered, died)),
          (detail) => new RpcFailed({ method, detail })
        )
      })

    const greet = Effect.flatMap(
      ask("initialize", { protocolVersion: 1, clientCapabilities: {} }, Greeting),
      ({ agentInfo }) => (agentInfo ? requireVersion(agent, agentInfo.version) : Effect.void)
    )
    return { pid: child.pid, end: child.end, place: { cwd, mcpServers: [] }, write, ask, greet, advise }
  })

export type Connection = Effect.Effect.Success<ReturnType<typeof connect>>
