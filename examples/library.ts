// Runs a session through spex's programs, against the fakes. With SpexLive(folder) as the layer, it would be a real one.
import { Effect } from "effect"
import { close, deliver, launch, resume, stop, waitFor } from "spex"
import { makeFakes } from "spex/testing"

const { layer, world, agent } = makeFakes()

const program = Effect.gen(function* () {
  const { id } = yield* launch({ prompt: "Retry failed uploads" })
  yield* agent(id).finish({ kind: "ask", proposal: null, note: "How many times?" })
  const [asking] = yield* waitFor([id], 60)
  console.log(`${asking?.status}: ${asking?.note}`)

  world.server.kill()
  yield* deliver(id, "Three.").pipe(
    Effect.catchTag("SocketRefused", (error) => {
      console.log(error._tag)
      return Effect.zipRight(resume(id), deliver(id, "Three."))
    })
  )
  yield* agent(id).finish({ kind: "done", proposal: null, note: "It retries three times." })
  const stopped = yield* stop(id)
  console.log(`${stopped.status}, ${stopped.liveness}: ${stopped.note}`)
  yield* close(id, false)
})

await Effect.runPromise(Effect.provide(program, layer))
