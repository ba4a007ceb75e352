import { Effect } from "effect"
import { NoControlChannel } from "../../domain/errors/index.ts"
import type { SessionDriver, Surface } from "../../services/index.ts"
import { asRecorded, endedAs, hooksAlone, inspectEach, processLiveness } from "../../services/index.ts"

const refuse = Effect.suspend(
  () =>
    new NoControlChannel({
      refusal: "spex did not start this session, so it can only be driven from its own terminal."
    })
)

const agentGone = endedAs({ kind: "interrupted", detail: "The agent ended in the middle of a turn." })

/** The driver for any agent that the user started. spex sees only its hooks, and whether its process still runs. */
export const selfStartedDriver = (surface: Surface): SessionDriver => ({
  capabilities: hooksAlone,
  liveness: processLiveness,
  inspect: inspectEach((session) =>
    Effect.gen(function* () {
      const isGone = (yield* processLiveness(session)) === "offline"
      const outcome = yield* surface.unreportedEnd?.(session) ?? Effect.succeed(null)
      return outcome !== null ? endedAs(outcome) : isGone ? agentGone : asRecorded
    })
  ),
  release: () => refuse,
  control: refuse,
  server: null
})
