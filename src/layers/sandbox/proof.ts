/** Finding a program that makes a sandbox here. None is used until a write outside it has been seen to fail. */

import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { NoCheckSandbox } from "../../domain/errors/index.ts"
import { makePrivateFolder, onFile } from "../node/disk.ts"
import { run } from "../node/run.ts"
import { findOnPath, isProgram } from "../process/processes.ts"
import { bareBubblewrap, bubblewrap, bubblewrapProblem } from "./bubblewrap.ts"
import { bareSeatbelt, sandboxExec, seatbelt } from "./seatbelt.ts"

/** `outside` is a file that this process could write. Left says what went wrong. */
export const tryToEscape = (enclosing: ReadonlyArray<string>, outside: string) =>
  run([...enclosing, "/bin/sh", "-c", '(: >"$1") 2>/dev/null; echo tried', "spex", outside], { cwd: "/" }).pipe(
    // Ended just as it starts, bubblewrap would leave a process behind for ever.
    Effect.uninterruptible,
    Effect.mapError(({ message }) => message),
    Effect.flatMap(({ exitCode, stdout, stderr }) => {
      if (fs.existsSync(outside)) return Effect.fail("a command inside it wrote a file outside")
      return stdout.includes("tried")
        ? Effect.void
        : Effect.fail(stderr.trim() || `it ended with exit code ${exitCode}`)
    })
  )

const inBubblewrap = (program: string, scratch: string, attempt: number) =>
  Effect.gen(function* () {
    const [upper, work, outside] = ["upper", "work", "escaped"].map((name) => join(scratch, `${name}-${attempt}`)) as [
      string,
      string,
      string
    ]
    yield* Effect.mapError(
      onFile(scratch, () => [upper, work].forEach(makePrivateFolder)),
      ({ summary }) => summary
    )
    // Layers take bubblewrap 0.11 and Linux 5.11, and a home folder that has no mounts in it.
    const hasLayers = yield* Effect.isSuccess(tryToEscape(bareBubblewrap(program, [upper, work]), outside))
    if (!hasLayers) {
      yield* Effect.mapError(tryToEscape(bareBubblewrap(program, null), outside), (said) =>
        bubblewrapProblem(program, said)
      )
    }
    return bubblewrap(program, hasLayers)
  })

/** On Linux: the bubblewrap on `PATH`, or else one of `bundled`. `scratch` is an empty folder. */
export const findBackend = (scratch: string, bundled: Effect.Effect<ReadonlyArray<string>>) =>
  Effect.gen(function* () {
    if (process.platform === "darwin") {
      yield* Effect.mapError(
        tryToEscape(bareSeatbelt, join(scratch, "escaped")),
        (said) => `${sandboxExec} does not work here: ${said}`
      )
      return seatbelt
    }
    const own = findOnPath("bwrap")
    const first =
      own === undefined
        ? Effect.fail("there is no bwrap on your PATH. Install bubblewrap")
        : inBubblewrap(own, scratch, 0)
    return yield* Effect.catchAll(first, (problem) =>
      Effect.flatMap(bundled, (programs) =>
        Effect.firstSuccessOf([
          ...programs.filter(isProgram).map((program, index) => inBubblewrap(program, scratch, index + 1)),
          Effect.fail(problem)
        ])
      )
    )
  }).pipe(Effect.mapError((detail) => new NoCheckSandbox({ detail })))
