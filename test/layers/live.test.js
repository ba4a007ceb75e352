import { readFileSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { StoreFailed } from "../../src/domain/errors/index.ts"
import { ProcessProbeLive } from "../../src/layers/process/probe.ts"
import { HookPlane, Locks, logFailure, ProcessProbe } from "../../src/services/index.ts"
import { scratchRepository } from "../support/scratch-repository.js"

it.scopedLive("a service that is swapped is also the one that other services use", () =>
  Effect.gen(function* () {
    const { layer } = yield* scratchRepository
    const everyoneIsDead = Layer.effect(
      ProcessProbe,
      Effect.map(ProcessProbe, (probe) => ({ ...probe, verify: () => Effect.succeed("dead") }))
    ).pipe(Layer.provide(ProcessProbeLive))
    const seemsHeld = Effect.flatMap(Locks, (locks) =>
      Effect.zipRight(locks.acquireTicket("one"), locks.ticketIsHeld("one"))
    ).pipe(Effect.scoped)
    expect(yield* Effect.provide(seemsHeld, layer())).toBe(true)
    expect(yield* Effect.provide(seemsHeld, layer(everyoneIsDead))).toBe(false)
  })
)

it.scopedLive("a failure that spex goes on after is written to the log that doctor reads", () =>
  Effect.gen(function* () {
    const { layer, home } = yield* scratchRepository
    const tidying = new StoreFailed({ path: "/somewhere", detail: "it is full" }).pipe(logFailure("Tidying up"))
    yield* Effect.provide(
      Effect.zipRight(
        Effect.flatMap(HookPlane, ({ install }) => install),
        tidying
      ),
      layer()
    )
    expect(readFileSync(`${home}/state/hook-failures.log`, "utf8")).toMatch(/Tidying up.*it is full/)
  })
)
