import { Effect, Layer } from "effect"
import { ProcessUnproven, ServerMismatch, SocketRefused, SpawnRefused } from "../../domain/errors/index.ts"
import { connection } from "../../harnesses/codex/fake/connection.ts"
import { AppServer, ProcessProbe } from "../../services/index.ts"
import type { World } from "./world.ts"

export const AppServerFake = (world: World) =>
  Layer.effect(
    AppServer,
    Effect.map(ProcessProbe, (probe) => {
      const { server, step, processes } = world
      const verdict = Effect.suspend(() =>
        server.receipt ? probe.verify(server.receipt) : Effect.succeed("dead" as const)
      )
      const running = Effect.flatMap(verdict, (found) =>
        found === "unproven"
          ? new ProcessUnproven({ what: "the server", detail: "its process can't be read" })
          : Effect.succeed(found === "alive" ? server.receipt : null)
      )
      const prove = Effect.flatMap(Effect.zipRight(step("server.prove"), running), (receipt) =>
        receipt === null
          ? new SocketRefused({ detail: "it is not running" })
          : Effect.succeed({ receipt, socket: "/socket", socketIdentity: `1:1:${server.run}` })
      )

      const mayStart = Effect.unsafeMakeLatch(true)
      const keepStopped = Effect.gen(function* () {
        yield* Effect.acquireRelease(mayStart.close, () => mayStart.open)
        const receipt = yield* running
        if (receipt !== null) server.kill()
        server.receipt = null
        return receipt !== null
      })

      return AppServer.of({
        status: Effect.map(verdict, (found) => ({ verdict: found, receipt: server.receipt, log: "/server.log" })),
        prove,
        ensure: (command) =>
          Effect.gen(function* () {
            yield* step("server.ensure")
            yield* mayStart.await
            const receipt = yield* running
            if (receipt === null && server.refusesSpawn) {
              return yield* new SpawnRefused({ command: command.join(" "), detail: "refused by the fake" })
            }
            if (receipt === null) server.spawn(command)
            else if (receipt.command.join("\0") !== command.join("\0")) {
              return yield* new ServerMismatch({ running: receipt.command, wanted: command })
            }
            return yield* prove
          }),
        connect: Effect.gen(function* () {
          yield* step("server.connect")
          const { run } = server
          const isOpen = Effect.sync(
            () => server.run === run && processes.table.has(server.receipt?.pid ?? 0) && !server.refusesConnections
          )
          return (yield* isOpen) ? connection(world, isOpen) : yield* new SocketRefused({ detail: "ECONNREFUSED" })
        }),
        stop: Effect.scoped(keepStopped),
        keepStopped,
        temporary: () => Effect.succeed(connection(world, Effect.succeed(true)))
      })
    })
  )
