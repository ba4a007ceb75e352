/** Releases queued sessions once the sessions that they wait for have landed. */

import { Clock, Effect } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { isUnstarted, isWaiting, mayBeInTurn } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import { forerunnerClosed, forerunnerLanded } from "../../../domain/record/steps.ts"
import { Archive, Git, logFailureAs, Project, Remotes, SessionStore } from "../../../services/index.ts"
import { landingOf } from "../../landed/record.ts"
import { change } from "../../records/change.ts"

type Fate = { readonly branch: string | null; readonly commit: string } | "open" | { readonly closed: string }

const closedFate = (id: SessionId) =>
  Effect.gen(function* () {
    // A damaged record is not listed, but its session is still open.
    if ((yield* (yield* SessionStore).ids).includes(id)) return "open"
    const archived = yield* (yield* Archive).read(id).pipe(logFailureAs("Reading an archive", null))
    return archived?.landed
      ? { branch: archived.session.base, commit: archived.landed }
      : { closed: archived?.session.title ?? "a session" }
  })

/** Work that landed on a remote may not be on the local branch yet. The session then starts from the remote's. */
const baseHolding = ({ base }: Session, { branch, commit }: Extract<Fate, { commit: string }>) =>
  Effect.gen(function* () {
    if (base === null || !branch?.endsWith(`/${base}`)) return base
    const { baseCommit } = yield* (yield* Git).resolveBase((yield* Project).root, base)
    return (yield* (yield* Remotes).holds(baseCommit, commit)) ? base : branch
  }).pipe(logFailureAs("Comparing a base with its upstream", base))

const release = (session: Session, awaited: SessionId, fate: Exclude<Fate, "open">) =>
  Effect.gen(function* () {
    const step =
      "closed" in fate
        ? forerunnerClosed(awaited, fate.closed, session.id)
        : forerunnerLanded(awaited, yield* baseHolding(session, fate))
    yield* change(session.id, step)
  })

/** How often the base is searched for the same work. The user may merge it by hand, which writes no record. */
export const searchEveryMs = 5000

/** Gives the step that releases waiting sessions, which says whether it changed a record. */
export const makeDependencyCheck = () => {
  const foundUnlanded = new Map<SessionId, { readonly revision: number; readonly at: number }>()
  const fateOf = (id: SessionId, open: Session | undefined) =>
    Effect.gen(function* () {
      if (open === undefined) return yield* closedFate(id)
      const [last, at] = [foundUnlanded.get(id), yield* Clock.currentTimeMillis]
      const isUnderWay = mayBeInTurn(open) || isUnstarted(open) || open.state.step !== null
      if (isUnderWay || (last?.revision === open.revision && at - last.at < searchEveryMs)) return "open"
      const landing = yield* landingOf(id).pipe(logFailureAs("Looking for landed work", null))
      if (landing === null) foundUnlanded.set(id, { revision: open.revision, at })
      return landing ?? "open"
    })
  return (sessions: ReadonlyArray<Session>) =>
    Effect.gen(function* () {
      const byId = new Map(sessions.map((session) => [session.id, session]))
      const waiting = sessions.filter(isWaiting)
      let changed = false
      for (const awaited of new Set(waiting.flatMap(({ instructions }) => instructions.after))) {
        const fate: Fate = yield* fateOf(awaited, byId.get(awaited))
        if (fate === "open") continue
        for (const session of waiting.filter(({ instructions }) => instructions.after.includes(awaited))) {
          yield* Effect.catchTag(release(session, awaited, fate), "UnknownSession", "RecordCorrupt", () => Effect.void)
          changed = true
        }
      }
      return changed
    })
}
