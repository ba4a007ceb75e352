import * as fs from "node:fs"
import { join } from "node:path"
import { Clock, Effect, Either } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import {
  ProcessUnproven,
  RecordCorrupt,
  ServerMismatch,
  SocketRefused,
  SpawnRefused
} from "../../domain/errors/index.ts"
import { anyOf, Receipt } from "../../domain/process.ts"
import { AppServer, Installation, Processes, ProcessProbe, Project, SessionStore } from "../../services/index.ts"
import { realPath } from "../files.ts"
import { live } from "../live.ts"
import { ifPresent, makePrivateFolder, onStore, readText, writeIfChanged } from "../node/disk.ts"
import { openConnection } from "./connection.ts"
import { accepts, socketTransport } from "./socket-transport.ts"
import { stdioTransport } from "./stdio-transport.ts"

const decodeReceipt = jsonDecoder(Receipt)
const processesOf = (receipt: Receipt | null) => (receipt === null ? [] : [receipt, ...receipt.members])
const startUpMs = 25_000

export const AppServerLive = live(
  AppServer,
  Effect.gen(function* () {
    const [probe, processes, store] = yield* Effect.all([ProcessProbe, Processes, SessionStore])
    const { home } = yield* Installation
    // The server runs here, in a folder that outlives every worktree and holds no project's configuration.
    const folder = join((yield* Project).stateDir, "server")
    const [file, link, log] = [join(folder, "receipt.json"), join(folder, "socket"), join(folder, "server.log")]

    const status = Effect.gen(function* () {
      const text = yield* onStore(file, () => readText(file))
      const receipt =
        text === null
          ? null
          : yield* Either.mapLeft(decodeReceipt(text), (detail) => new RecordCorrupt({ file, detail }))
      return { verdict: anyOf(yield* Effect.forEach(processesOf(receipt), probe.verify)), receipt, log }
    })

    /** Null when it is proven dead. */
    const running = Effect.flatMap(status, ({ verdict, receipt }) =>
      verdict === "unproven"
        ? new ProcessUnproven({
            what: "the Codex server",
            detail: `process ${receipt?.pid} can't be matched to ${file}`
          })
        : Effect.succeed(verdict === "alive" ? receipt : null)
    )

    /** Codex makes the path that it is given a link to a short one, so a long SPEX_HOME does no harm. */
    const socket = Effect.try({
      try: () => {
        const path = fs.realpathSync.native(link)
        const { dev, ino, ctimeNs } = fs.statSync(path, { bigint: true })
        return { socket: path, socketIdentity: `${dev}:${ino}:${ctimeNs}` }
      },
      catch: () => new SocketRefused({ detail: "it has no socket" })
    })

    const listening = Effect.flatMap(socket, (found) => accepts(found.socket)).pipe(Effect.orElseSucceed(() => false))

    const prove = Effect.gen(function* () {
      const receipt = yield* running
      if (receipt === null) return yield* new SocketRefused({ detail: "it is not running" })
      return { receipt, ...(yield* socket) }
    })

    const save = (receipt: Receipt) =>
      onStore(file, () => writeIfChanged(file, `${JSON.stringify(receipt)}\n`)).pipe(Effect.as(receipt))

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
        const argv = [...command, "app-server", "--listen", `unix://${link}`]
        return yield* processes.spawnDetached({ argv, cwd: folder, stdout: log, stderr: log }, (identity) =>
          save({ version: 4, ...identity, command, members: [] })
        )
      })

    /** Also finishes the start-up of a server whose spawner was killed. */
    const awaitReady = (receipt: Receipt) =>
      Effect.gen(function* () {
        const refuse = (detail: string) => new SpawnRefused({ command: receipt.command.join(" "), detail })
        const deadline = (yield* Clock.currentTimeMillis) + startUpMs
        while (!(yield* listening)) {
          if ((yield* running) === null) {
            return yield* refuse((yield* onStore(log, () => readText(log)))?.trim().slice(-1000) || "it exited at once")
          }
          if ((yield* Clock.currentTimeMillis) > deadline) {
            yield* processes.terminate(processesOf(receipt))
            return yield* refuse(`it had no socket after ${startUpMs / 1000} s, and has been ended`)
          }
          yield* Effect.sleep(15)
        }
        const members = (yield* probe.family(receipt)).filter(({ group }) => group === receipt.group)
        if (receipt.members.length === 0) yield* save({ ...receipt, members })
      })

    const exclusively = store.lock("server", "60 seconds")
    const canonical = ([program = "", ...args]: ReadonlyArray<string>) => [realPath(program), ...args].join("\0")

    return AppServer.of({
      status,
      prove,
      ensure: (command) =>
        Effect.gen(function* () {
          yield* exclusively
          const receipt = (yield* running) ?? (yield* spawn(command))
          if (canonical(receipt.command) !== canonical(command)) {
            return yield* new ServerMismatch({ running: receipt.command, wanted: command })
          }
          if (receipt.members.length === 0 || !(yield* listening)) yield* awaitReady(receipt)
          return yield* prove
        }).pipe(Effect.scoped),
      connect: socket.pipe(
        Effect.flatMap((found) => socketTransport(found.socket)),
        Effect.flatMap(openConnection)
      ),
      stop: Effect.gen(function* () {
        yield* exclusively
        const receipt = yield* running
        yield* processes.terminate(processesOf(receipt))
        yield* onStore(file, () => {
          for (const path of [file, link]) fs.rmSync(path, { force: true })
        })
        return receipt !== null
      }).pipe(Effect.scoped),
      temporary: (command) =>
        stdioTransport([...command, "app-server"], "/", { SPEX_HOME: home }).pipe(
          Effect.flatMap(openConnection),
          Effect.mapError(
            (error) =>
              new SpawnRefused({ command: command.join(" "), detail: "detail" in error ? error.detail : error.summary })
          )
        )
    })
  })
)
