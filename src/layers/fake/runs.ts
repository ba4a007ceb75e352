import { Effect, Either, Layer, Schedule, Stream } from "effect"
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

export const EventPlaneFake = ({ files, step }: World, { methods }: RunState) => {
  const ask: Ask = (method, params, reply) =>
    Effect.flatMap(step(method), () => {
      const answer = methods.get(method)
      const result = answer ? decoder(reply)(answer(params)) : Either.left("Method not found")
      return Either.mapLeft(result, (why) => `${method} failed: ${why}`)
    })
  return Layer.succeed(EventPlane, {
    connect: () => Effect.as(step("eventPlane.connect"), ask),
    lines: (path, follow) =>
      Effect.sync(() => {
        let taken = 0
        const unread = Effect.sync(() => {
          const lines = (files.get(path) ?? "").split("\n").slice(taken, -1)
          taken += lines.length
          return lines
        })
        const reads = follow ? Stream.repeatEffectWithSchedule(unread, Schedule.spaced(200)) : Stream.fromEffect(unread)
        return Stream.flattenIterables(reads)
      })
  })
}

export const StraysFake = ({ strays }: RunState) =>
  Layer.succeed(Strays, {
    carrying: (_, ...values) => Effect.sync(() => values.flatMap((value) => strays.get(value) ?? []))
  })

/** No program can run in memory, so an agent that spex hosts fails to start. */
export const AgentHostFake = ({ files }: World) =>
  Layer.succeed(AgentHost, {
    start: ({ argv }) => new SpawnRefused({ command: argv[0] ?? "", detail: "the fakes run no program" }),
    watch: () => Effect.void,
    list: (folder) =>
      Effect.sync(() => {
        const below = [...files.keys()].filter((path) => path.startsWith(`${folder}/`))
        return [...new Set(below.flatMap((path) => path.slice(folder.length + 1).split("/", 1)))]
      }),
    removeMountPoints: () => Effect.void
  })
