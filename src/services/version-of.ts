import { Effect } from "effect"
import { versionIn } from "../domain/finding.ts"
import { Processes } from "./processes.ts"

/** The version that a program reports, or null if it gives none. */
export const versionOf = (command: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const { resolve, run } = yield* Processes
    const ran = yield* Effect.timeoutOption(
      run([...(yield* resolve(command)), "--version"], { cwd: "/" }),
      "20 seconds"
    )
    return ran._tag === "Some" && ran.value.exitCode === 0 ? versionIn(ran.value.stdout) : null
  })
