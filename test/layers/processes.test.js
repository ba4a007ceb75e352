// What programs rely on in Processes, against both its layers.
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Processes, ProcessProbe } from "../../src/services/index.ts"
import { makeFakes } from "../../src/testing.ts"
import { scratchRepository } from "../support/scratch-repository.js"

const fake = Effect.sync(() => {
  const { world, layer } = makeFakes()
  world.processes.missingCommands.add("no-such-program")
  return { layer, home: "/home" }
})

describe.each([
  ["fake", fake],
  ["live", Effect.map(scratchRepository, ({ layer, home }) => ({ layer: layer(), home }))]
])("Processes, %s", (_, open) => {
  const contract = (name, body) =>
    it.scopedLive(name, () =>
      Effect.flatMap(open, ({ layer, home }) =>
        Effect.gen(function* () {
          const sleeper = { argv: ["sleep", "60"], cwd: home, stdout: `${home}/out`, stderr: `${home}/out` }
          yield* body({ processes: yield* Processes, probe: yield* ProcessProbe, sleeper })
        }).pipe(Effect.provide(layer))
      )
    )

  contract("gives a new id each time, and names a program that is missing", function* ({ processes }) {
    expect(yield* processes.newId).not.toBe(yield* processes.newId)
    expect((yield* processes.resolve(["sh", "-c"])).slice(1)).toEqual(["-c"])
    const { _tag, command } = yield* Effect.flip(processes.resolve(["no-such-program"]))
    expect([_tag, command]).toEqual(["CommandMissing", "no-such-program"])
  })

  contract("ends a detached process, but no other that has its PID", function* ({ processes, probe, sleeper }) {
    const identity = yield* processes.spawnDetached(sleeper, Effect.succeed)
    yield* processes.terminate([{ ...identity, start: "1" }])
    expect(yield* probe.verify(identity)).toBe("alive")
    yield* processes.terminate([identity])
    expect(yield* probe.verify(identity)).toBe("dead")
  })

  contract("leaves no process when it can't be recorded", function* ({ processes, probe, sleeper }) {
    const identity = yield* Effect.flip(processes.spawnDetached(sleeper, Effect.fail))
    yield* Effect.promise(() => expect.poll(() => Effect.runPromise(probe.verify(identity))).toBe("dead"))
  })
})
