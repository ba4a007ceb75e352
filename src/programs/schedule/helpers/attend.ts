import { Effect } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { attendedTo } from "../../../domain/retry.ts"
import { amend, type Transition, together, when } from "../../../domain/transition.ts"
import { logFailureAs, SessionStore } from "../../../services/index.ts"
import { loadConfig, pinnedFrom, pinSettings } from "../../helpers/config.ts"
import { change } from "../../helpers/record.ts"

/**
 * For a command by which a person asks for more work. It pins the project's configuration afresh, and gives the
 * transition that pins a session's commands. If the configuration is broken, what was pinned before stands.
 */
export const attending = Effect.gen(function* () {
  const config = yield* loadConfig.pipe(Effect.tap(pinSettings), logFailureAs("Reading the configuration", null))
  const pinned = config && pinnedFrom(config)
  const repin: Transition = when(
    (session) =>
      pinned !== null &&
      JSON.stringify(session.pinned) !== JSON.stringify(pinned) &&
      // Work never lands unchecked.
      (session.finish?.mode !== "land" || pinned.check !== null),
    amend({ pinned })
  )
  return together(attendedTo, repin)
})

/** Mostly there is nothing to change, which is found out without taking the record's lock. */
export const attendTo = (id: SessionId) =>
  Effect.gen(function* () {
    const transition = yield* attending
    const session = yield* (yield* SessionStore).read(id)
    return transition(session, session.updatedAt) === null ? session : yield* change(id, transition)
  })
