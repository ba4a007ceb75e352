import { Effect, Either, Layer } from "effect"
import { decoder } from "../../domain/decode.ts"
import { SpawnRefused } from "../../domain/errors/index.ts"
import type { ProcessIdentity } from "../../domain/process.ts"
import { AgentHost, type Ask, EventPlane, Strays } from "../../services/index.ts"
import type { World } from "./world.ts"

/** The state around agents that run as processes of their own. */
export const fakeRunState = () => ({
  /** The app-server's answers, by method. Any other method fails. */
  methods: new Map<string, (params: object) => unknown>(),
  /** By the session or thread id that they carry. */
  strays: new Map<string, ReadonlyArray<ProcessIdentity>>()
})

type RunState = ReturnType<typeof fakeRunState>

export const EventPlaneFake = ({ step }: World, { methods }: RunState) => {
  const ask: Ask = (method, params, reply) =>
    Effect.flatMap(step(method), () => {
      const answer = methods.get(method)
      const result = answer ? decoder(reply)(answer(params)) : Either.left("Method not found")
      return Either.mapLeft(result, (why) => `${method} failed: ${why}`)
    })
  return Layer.succeed(EventPlane, {
    connect: () => Effect.as(step("eventPlane.connect"), ask)
  })
}

export const StraysFake = ({ strays }: RunState) =>
  Layer.succeed(Strays, {
    carrying: (_, ...values) => Effect.sync(() => values.flatMap((value) => strays.get(value) ?? []))
  })

export const AgentHostFake = ({ programs }: World) =>
  Layer.succeed(AgentHost, {
    start: (spawn, onLine) => {
      // A program may be started through a shell.
      const command = spawn.argv.find((word) => programs.has(word)) ?? spawn.argv[0] ?? ""
      return (
        programs.get(command)?.host(spawn, onLine) ??
        new SpawnRefused({ command, detail: "the fakes have no such program" })
      )
    },
    removeMountPoints: () => Effect.void
  })
