import * as fs from "node:fs"
import { join } from "node:path"
import { Clock, Effect } from "effect"
import {
  ProcessUnproven,
  ProfileUnsupported,
  ServerMismatch,
  SocketLost,
  SocketRefused,
  SpawnRefused
} from "../../domain/errors/index.ts"
import { anyOf, type Receipt } from "../../domain/process.ts"
import { retryLogging } from "../../harnesses/codex/client/retries.ts"
import { AppServer, Installation, Locks, Processes, ProcessProbe, Project } from "../../services/index.ts"
import { realPath } from "../files.ts"
import { live } from "../live.ts"
import { ifPresent, makePrivateFolder, onStore, readText } from "../node/disk.ts"
import type { Transport } from "../rpc/peer.ts"
import { accepts, socketTransport } from "../rpc/socket-transport.ts"
import { stdioTransport } from "../rpc/stdio-transport.ts"
import { receiptsIn } from "./receipts.ts"

/** Building the protocol's schemas would cost a tenth of each command that asks Codex nothing. */
const openConnection = (transport: Transport, log?: string) =>
  Effect.flatMap(
    Effect.promise(() => import("../../harnesses/codex/client/connection.ts")),
    (module) => module.openConnection(transport, log)
  )

const processesOf = (receipt: Receipt | null) => (receipt === null ? [] : [receipt, ...receipt.members])
const startUpMs = 25_000
/** A server that has been told to end removes its socket this much before it exits, at most. */
const shutDownMs = 3000

const canonical = ([program = "", ...args]: ReadonlyArray<string>) => [realPath(program), ...args].join("\0")

const didNotStart = (command: ReadonlyArray<string>, detail: string) =>
  detail.includes("--profile only applies")
    ? new ProfileUnsupported({ command: command.join(" ") })
    : new SpawnRefused({ command: command.join(" "), detail })

export const AppServerLive = live(
  AppServer,
  Effect.gen(function* () {
    const [probe, processes, locks] = yield* Effect.all([ProcessProbe, Processes, Locks])
    const { home } = yield* Installation
    // The server runs here, in a folder that outlives every worktree and holds no project's configuration.
    const folder = join((yield* Project).stateDir, "server")
    const [link, log] = [join(folder, "socket"), join(folder, "server.log")]
    const args = ["app-server", "--listen", `unix://${link}`]
    const { file, read, save } = yield* receiptsIn(folder, args)

    const status = Effect.gen(function* () {
      const receipt = yield* read
      return { verdict: anyOf(yield* Effect.forEach(processesOf(receipt), probe.verify)), receipt, log }
    })

    /** The running server's receipt, or null when the server is proven dead. */
    const running = Effect.flatMap(status, ({ verdict, receipt }) =>
      verdict === "unproven"
        ? new ProcessUnproven({
            what: "the Codex server",
            detail: `process ${receipt?.pid} can't be matched to ${file}`
          })
        : Effect.succeed(verdict === "alive" ? receipt : null)
    )

    /** Codex makes the path that it is given a link to a short one, so a long SPEX_HOME does no harm. */
    const socketAt = (given: string) =>
      Effect.try(() => {
        const path = fs.realpathSync.native(given)
        const { dev, ino, ctimeNs } = fs.statSync(path, { bigint: true })
        return { socket: path, socketIdentity: `${dev}:${ino}:${ctimeNs}` }
      })
    const socket = socketAt(link).pipe(
      Effect.orElse(() => Effect.flatMap(running, (receipt) => socketAt(receipt?.socket ?? link))),
      Effect.mapError(() => new SocketRefused({ detail: "it has no socket" }))
    )

    const listening = Effect.flatMap(socket, (found) => accepts(found.socket)).pipe(Effect.orElseSucceed(() => false))

    const prove = Effect.gen(function* () {
      const receipt = yield* running
      if (receipt === null) return yield* new SocketRefused({ detail: "it is not running" })
      return { receipt, ...(yield* socket) }
    })

    const spawn = (command: ReadonlyArray<string>) =>
      Effect.gen(function* () {
        if (yield* listening) {
          const detail = `a process that matches no receipt is listening on ${link}, and has to be ended by hand`
          return yield* new SpawnRefused({ command: command.join(" "), detail })
        }
        yield* onStore(folder, () => {
          makePrivateFolder(folder)
          ifPresent(() => fs.renameSync(log, `${log}.1`))
        })
        const request = { argv: [...command, ...args], cwd: folder, env: retryLogging(), stdout: log, stderr: log }
        return yield* processes.spawnDetached(request, (identity) =>
          save({ version: 4, ...identity, command, members: [] })
        )
      })

    /** Whether the server starts to listen. False if the server ends or the time is up first. */
    const listensWithin = (ms: number) =>
      Effect.gen(function* () {
        const deadline = (yield* Clock.currentTimeMillis) + ms
        while (!(yield* listening)) {
          if ((yield* running) === null || (yield* Clock.currentTimeMillis) > deadline) return false
          yield* Effect.sleep(15)
        }
        return true
      })

    const markReady = (receipt: Receipt) =>
      Effect.gen(function* () {
        const family = (yield* probe.family(receipt)).filter(({ group }) => group === receipt.group)
        const members = receipt.members.length > 0 ? receipt.members : family
        yield* save({ ...receipt, members, socket: (yield* socket).socket })
      })

    const start = (command: ReadonlyArray<string>) =>
      Effect.gen(function* () {
        const receipt = yield* spawn(command)
        if (yield* listensWithin(startUpMs)) return yield* markReady(receipt)
        if ((yield* running) === null) {
          const said = yield* onStore(log, () => readText(log))
          return yield* didNotStart(command, said?.trim().slice(-1000) || "it exited at once")
        }
        yield* processes.terminate(processesOf(receipt))
        return yield* didNotStart(command, `it had no socket after ${startUpMs / 1000} s, and has been ended`)
      })

    /**
     * Goes on with a server that another command spawned, and is false if that server ends meanwhile. The server is
     * never ended here: with or without a socket, it may be running turns.
     */
    const reuse = (receipt: Receipt, command: ReadonlyArray<string>) =>
      Effect.gen(function* () {
        const wasLost = receipt.command.length === 0
        if (!wasLost && canonical(receipt.command) !== canonical(command)) {
          return yield* new ServerMismatch({ running: receipt.command, wanted: command })
        }
        const wasReady = receipt.socket !== undefined
        if (!(yield* listensWithin(wasReady ? shutDownMs : startUpMs))) {
          return (yield* running) === null ? false : yield* new SocketLost({ pid: receipt.pid })
        }
        if (!wasReady) yield* markReady(wasLost ? { ...receipt, command } : receipt)
        return true
      })

    const exclusively = locks.lock("server", "60 seconds")

    const keepStopped = Effect.gen(function* () {
      yield* exclusively
      const receipt = yield* running
      yield* processes.terminate(processesOf(receipt))
      yield* onStore(file, () => {
        for (const path of [file, link]) fs.rmSync(path, { force: true })
      })
      return receipt !== null
    })

    return AppServer.of({
      status,
      prove,
      ensure: (command) =>
        Effect.gen(function* () {
          yield* exclusively
          const receipt = yield* running
          if (receipt === null || !(yield* reuse(receipt, command))) yield* start(command)
          return yield* prove
        }).pipe(Effect.scoped),
      connect: socket.pipe(
        Effect.flatMap((found) => socketTransport(found.socket)),
        Effect.flatMap((transport) => openConnection(transport, log))
      ),
      stop: Effect.scoped(keepStopped),
      keepStopped,
      temporary: (command, env) =>
        stdioTransport([...command, "app-server"], "/", { ...env, SPEX_HOME: home }).pipe(
          Effect.flatMap((transport) => openConnection(transport)),
          Effect.mapError((error) => didNotStart(command, "detail" in error ? error.detail : error.summary))
        )
    })
  })
)
