/** The hook bundle: `spex internal hook SURFACE EVENT`, with the payload on standard input. */

import { Effect, Layer } from "effect"
import { limits } from "../domain/limits.ts"
import { HarnessesLive } from "../harnesses/registry.ts"
import { GateLive } from "../layers/gate.ts"
import { readInput, write } from "../layers/node/stdio.ts"
import { handleHook } from "../programs/hooks/handle.ts"
import { answerProbe, probePayload } from "../programs/hooks/probe.ts"
import { entry } from "./entry.ts"

const [surface = "", event = ""] = process.argv.slice(4)

readInput("-", "payload", limits.hookPayloadBytes).pipe(
  Effect.flatMap((payload) =>
    payload === probePayload
      ? answerProbe
      : handleHook({ surface, payload, launchedAs: process.env.SPEX_SESSION_ID || null })
  ),
  Effect.provide(Layer.provideMerge(HarnessesLive, GateLive({ cwd: ".", entry }))),
  Effect.flatMap((reply) => (reply === "" ? Effect.void : write(process.stdout, reply))),
  // The hook script keeps standard error in the log that `doctor` reads.
  Effect.catchAll((error) =>
    write(process.stderr, `${new Date().toISOString()} ${surface} ${event}: ${error.summary}\n`)
  ),
  Effect.runFork
)
