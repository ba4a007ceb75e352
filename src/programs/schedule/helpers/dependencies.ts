/** Releases queued sessions once the sessions that they wait for have landed. */

import { Effect } from "effect"
import type { SessionId } from "../../../domain/ids.ts"
import { asking, mayBeInTurn, stand } from "../../../domain/lifecycle.ts"
import { shortId } from "../../../domain/naming.ts"
import { awaitedSessions, isWaiting, needsSupervisor } from "../../../domain/pending-work.ts"
import type { Session } from "../../../domain/session.ts"
import { amend, note, type Transition, together, when } from "../../../domain/transition.ts"
import { Archive, Git, logFailureAs, Project, Remotes, SessionStore } from "../../../services/index.ts"
import { change } from "../../helpers/record.ts"
import { landingOf } from "../../landing/helpers/landed.ts"

type Fate = { readonly branch: string | null; readonly commit: string } | "open" | "closed"

const closedFate = (id: SessionId) =>
  Effect.gen(function* () {
    // A damaged record is not listed, but its session is still open.
    if ((yield* (yield* SessionStore).ids).includes(id)) return "open"
    const archived = yield* (yield* Archive).read(id).pipe(logFailureAs("Reading an archive", null))
    return archived?.landed ? { branch: archived.session.base, commit: archived.landed } : "closed"
  })

const noLongerAwaits =
  (id: SessionId): Transition =>
  (session, at) =>
    amend({ queuedLaunch: { after: awaitedSessions(session).filter((other) => other !== id) } })(session, at)

/** Work that landed on a remote may not be on the local branch yet. The session then starts from the remote's. */
const baseHolding = ({ base }: Session, { branch, commit }: Exclude<Fate, string>) =>
  Effect.gen(function* () {
    if (base === null || !branch?.endsWith(`/${base}`)) return base
    const { baseCommit } = yield* (yield* Git).resolveBase((yield* Project).root, base)
    return (yield* (yield* Remotes).holds(baseCommit, commit)) ? base : branch
  }).pipe(logFailureAs("Comparing a base with its upstream", base))

const release = (session: Session, awaited: SessionId, fate: Exclude<Fate, "open">) =>
  Effect.gen(function* () {
    const [short, other] = [shortId(session.id), shortId(awaited)]
    const step =
      fate === "closed"
        ? stand(
            asking(
              `It was to start after ${other}, which was closed without landing. To start it anyway, run "spex session retry ${short}".`
            )
          )
        : together(amend({ base: yield* baseHolding(session, fate) }), note("notice", `${other} has landed.`))
    yield* change(
      session.id,
      when((latest) => awaitedSessions(latest).includes(awaited), noLongerAwaits(awaited), step)
    )
  })

/**
 * Gives the step that releases waiting sessions, which says whether it changed a record. The step asks git about a
 * session only once for each write to that session's record.
 */
export const makeDependencyCheck = () => {
  const foundUnlanded = new Map<SessionId, number>()

  const fateOf = (id: SessionId, open: Session | undefined) =>
    Effect.gen(function* () {
      if (open === undefined) return yield* closedFate(id)
      const isUnderWay = mayBeInTurn(open) || (needsSupervisor(open) && open.landed === null)
      if (isUnderWay || foundUnlanded.get(id) === open.revision) return "open"
      const landing = yield* landingOf(id).pipe(logFailureAs("Looking for landed work", null))
      if (landing === null) foundUnlanded.set(id, open.revision)
      return landing ?? "open"
    })

  return (sessions: ReadonlyArray<Session>) =>
    Effect.gen(function* () {
      const byId = new Map(sessions.map((session) => [session.id, session]))
      const waiting = sessions.filter(isWaiting)
      let changed = false
      for (const awaited of new Set(waiting.flatMap(awaitedSessions))) {
        const fate: Fate = yield* fateOf(awaited, byId.get(awaited))
        if (fate === "open") continue
        for (const session of waiting.filter((one) => awaitedSessions(one).includes(awaited))) {
          yield* Effect.catchTag(release(session, awaited, fate), "UnknownSession", "RecordCorrupt", () => Effect.void)
          changed = true
        }
      }
      return changed
    })
}
