/** `zcode --prompt` in memory. It runs until it is ended, and a test fires its hooks. */

import { Deferred, Effect } from "effect"
import type { Exit, FakeMachine } from "../../services/index.ts"

export const installFakeZcode = ({ programs, processes }: FakeMachine) =>
  programs.set("zcode", {
    answer: () => "",
    host: () =>
      Effect.gen(function* () {
        const [{ pid }, exited] = [processes.start("zcode"), yield* Deferred.make<Exit>()]
        const end = Effect.suspend(() => {
          processes.table.delete(pid)
          return Effect.asVoid(Deferred.succeed(exited, { exitCode: 143, errors: "" }))
        })
        yield* Effect.addFinalizer(() => end)
        return { pid, writeLine: () => Effect.void, exited: Deferred.await(exited), end }
      })
  })
