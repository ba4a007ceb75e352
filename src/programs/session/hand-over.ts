import { Effect } from "effect"
import { BadUsage, SessionWorking } from "../../domain/errors/index.ts"
import { handOverPrompt } from "../../domain/hand-over-text.ts"
import type { SessionId } from "../../domain/ids.ts"
import { shortId } from "../../domain/naming.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import { markResumed } from "../../domain/record/lifecycle.ts"
import { inTurn, isUnstarted, wasHandedOver } from "../../domain/record/pending-work.ts"
import { requeue } from "../../domain/record/retry.ts"
import type { Actor } from "../../domain/record/standing.ts"
import { editTask, handedOver } from "../../domain/record/steps.ts"
import { together } from "../../domain/record/transition.ts"
import { HookPlane, Locks, logFailureAs, SessionStore } from "../../services/index.ts"
import { requireInitialised } from "../config/manifest.ts"
import { driverOf, harnessNamed, harnessOf } from "../harness/registry.ts"
import { change } from "../records/change.ts"
import { stopServerIfLast } from "./agent/on-server.ts"
import { dismissReviewerOf } from "./closing/reviewer.ts"

/** Ends the session's agent, and queues the session for another, with its task, notes, commits and loose files. */
export const handOver = (id: SessionId, launcher: Launcher, by: Actor) =>
  Effect.gen(function* () {
    const [store, { surface, driver }] = [yield* SessionStore, yield* harnessNamed(launcher.harness)]
    yield* requireInitialised(surface.id)
    yield* (yield* Locks).acquireTicket(id)
    const session = yield* store.read(id)
    if (session.origin !== "dispatched")
      return yield* new BadUsage({ detail: `spex did not start ${shortId(id)}, and so can't hand it over` })
    if (inTurn(session)) return yield* new SessionWorking({ sessionId: id })
    if (isUnstarted(session) && !wasHandedOver(session))
      return yield* change(id, together(editTask({ launcher }), markResumed({}, null, by), requeue))

    const { observer } = yield* harnessOf(session)
    const used = Effect.map(observer.pulse(session), ({ usage }) => usage)
    const usage = isUnstarted(session)
      ? null
      : yield* used.pipe(Effect.timeout("20 seconds"), logFailureAs("Reading a session's usage", null))
    if (!isUnstarted(session)) yield* (yield* driverOf(session)).release(session)
    yield* (yield* HookPlane).retract(session)
    const { text, images } = handOverPrompt((yield* store.salvage(id)).events, session.agent.forNextTurn, session)
    const prompt = { id, text, images: driver.capabilities.images ? images : [], by: "spex" } as const
    const next = yield* change(id, handedOver(launcher, prompt, usage, by))
    yield* dismissReviewerOf(session)
    yield* stopServerIfLast(session)
    return next
  }).pipe(Effect.scoped)
