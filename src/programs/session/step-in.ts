import { Effect } from "effect"
import { pinnedFrom } from "../../domain/config.ts"
import type { SessionId } from "../../domain/ids.ts"
import { repin, steppedIn } from "../../domain/record/retry.ts"
import { together } from "../../domain/record/transition.ts"
import { logFailureAs, SessionStore } from "../../services/index.ts"
import { loadConfig } from "../config/load.ts"
import { pinSettings } from "../config/pin.ts"
import { change } from "../records/change.ts"

/**
 * For a command by which a person asks for more work. It pins the project's configuration afresh, and gives the
 * transition that pins a session's commands. If the configuration is broken, what was pinned before stands.
 */
export const steppingIn = Effect.gen(function* () {
  const config = yield* loadConfig.pipe(Effect.tap(pinSettings), logFailureAs("Reading the configuration", null))
  return config === null ? steppedIn : together(steppedIn, repin(pinnedFrom(config)))
})

/** Mostly there is nothing to change, which is found out without taking the record's lock. */
export const stepIn = (id: SessionId) =>
  Effect.gen(function* () {
    const transition = yield* steppingIn
    const session = yield* (yield* SessionStore).read(id)
    return transition(session, session.updatedAt) === null ? session : yield* change(id, transition)
  })
