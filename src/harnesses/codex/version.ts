import { Effect } from "effect"
import { AgentTooOld } from "../../domain/errors/index.ts"
import { isAtLeast, versionIn } from "../../domain/finding.ts"
import { Processes } from "../../services/index.ts"

/** The oldest Codex that runs a session. Older ones take the prompt, and then can't show that they saved it. */
const minimum = "0.155.1"

/** What Codex calls itself when it is built from source. */
const unreleased = "0.0.0"

export const requireVersion = (version: string | null) =>
  version === null || version === unreleased || isAtLeast(version, minimum)
    ? Effect.void
    : new AgentTooOld({ agent: "Codex", version, minimum })

/** A command that gives no version is left to fail with its own words, when it is asked to serve. */
export const requireSupported = Effect.fn("requireSupported")(function* (command: ReadonlyArray<string>) {
  const { resolve, run } = yield* Processes
  const ran = yield* Effect.timeoutOption(run([...(yield* resolve(command)), "--version"], { cwd: "/" }), "20 seconds")
  // A wrapper may print other versions first.
  const own = ran._tag === "Some" ? /^codex\S* .*/m.exec(ran.value.stdout)?.[0] : undefined
  yield* requireVersion(versionIn(own ?? ""))
})
