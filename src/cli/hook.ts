/** The hook bundle: `spex internal hook SURFACE EVENT`, with the payload on standard input. */
import { Context, Effect } from "effect"
import { refusalExitCode } from "../domain/hook.ts"
import { limits } from "../domain/limits.ts"
import { registry } from "../harnesses/registry.ts"
import { gateServices } from "../layers/gate.ts"
import { hookPipes } from "../layers/node/stdio.ts"
import { runHook } from "../programs/hooks/handle.ts"
import { answerProbe, probePayload } from "../programs/hooks/probe.ts"
import { Harnesses } from "../services/index.ts"
import { entry } from "./entry.ts"

const [surface = "", event = ""] = process.argv.slice(4)

Effect.gen(function* () {
  const payload = yield* hookPipes.read("payload", limits.hookPayloadBytes)
  const services = Context.add(yield* gateServices({ cwd: ".", entry }), Harnesses, registry)
  const launchedAs = process.env.SPEX_SESSION_ID || null
  if (payload === probePayload) return yield* hookPipes.write(1, yield* Effect.provide(answerProbe, services))
  const { reply, refusal } = yield* Effect.provide(runHook({ surface, payload, launchedAs }), services)
  yield* hookPipes.write(1, reply)
  if (refusal === null) return
  yield* hookPipes.write(2, refusal)
  process.exitCode = refusalExitCode
}).pipe(
  // The hook script keeps standard error in the log that `doctor` reads.
  Effect.catchAll(({ summary }) => hookPipes.write(2, `${new Date().toISOString()} ${surface} ${event}: ${summary}\n`)),
  Effect.runFork
)
