import { Effect } from "effect"
import { FailureLog, HookPlane } from "../services/index.ts"
import { live } from "./live.ts"

/** Writes to the log that `doctor` reads, and with `SPEX_DEBUG` to standard error too. */
export const FailureLogLive = live(
  FailureLog,
  Effect.map(HookPlane, (plane) => ({
    record: (line: string) =>
      Effect.suspend(() => {
        if (process.env.SPEX_DEBUG) process.stderr.write(`spex: ${line}\n`)
        return plane.logFailure(`${new Date().toISOString()} ${line}`)
      })
  }))
)
