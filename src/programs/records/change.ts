import { Clock, Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { needsSupervisor, nextStep } from "../../domain/record/pending-work.ts"
import { statusOf } from "../../domain/record/phase.ts"
import { isListed } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import type { Change, Transition } from "../../domain/record/transition.ts"
import { Notifier, SessionStore, Supervisor } from "../../services/index.ts"
import { view } from "./views.ts"

export const now = Effect.map(Clock.currentTimeMillis, (millis) => new Date(millis).toISOString())

/**
 * Whether to notify the user of a change. If the supervisor has a next step for a finished turn, the user is notified
 * after that step.
 */
const needsTelling = ({ session, events }: Change) =>
  isListed(session) &&
  events.some((event) => event.type === "status" && event.status !== "active" && event.status !== "queued") &&
  !(statusOf(session) === "awaiting" && nextStep(session) !== null)

export const notify = (session: Session) =>
  Effect.flatMap(Effect.all([Notifier, view(session, null)]), ([notifier, shown]) => notifier.notify(shown))

/** Any change to a launched session may be what a queued one waits for. */
export const summonSupervisor = (session: Session) =>
  session.origin === "dispatched"
    ? Effect.flatMap(Supervisor, ({ ensure, wake }) => (needsSupervisor(session) ? ensure : wake))
    : Effect.void

/** Only the writer whose change committed has its events, so the user hears of each change once. */
export const announce = (made: Change) =>
  Effect.gen(function* () {
    if (needsTelling(made)) yield* notify(made.session)
    if (made.events.length > 0) yield* summonSupervisor(made.session)
    return made.session
  })

/** How programs write a record. */
export const change = (id: SessionId, transition: Transition) =>
  Effect.flatMap(SessionStore, (store) =>
    Effect.uninterruptible(Effect.flatMap(store.update(id, transition), announce))
  )
