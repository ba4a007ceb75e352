import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { asking, mayBeInTurn, type TurnOutcome } from "../../domain/lifecycle.ts"
import { hasUnreadSteer } from "../../domain/outbox.ts"
import { turnEnded } from "../../domain/retry.ts"
import type { Session } from "../../domain/session.ts"
import { type Claim, finalStanding } from "../../domain/stop-gate.ts"
import { unlessChanged } from "../../domain/transition.ts"
import { Git, HookPlane, logFailure, SessionStore } from "../../services/index.ts"
import { stillUnresolved } from "../landing/helpers/sent-back.ts"
import { queueSettings } from "./queue-files.ts"
import { change } from "./record.ts"
import { driverOf } from "./registry.ts"

/** However a turn ends, its commits go to the user's repository. A failure here must not hide how it ended. */
const collectBranch = (session: Session) =>
  Effect.flatMap(Git, (git) => git.collect(session)).pipe(logFailure(`Fetching the branch ${session.branch}`))

/** What the worker has declared, with the facts that the gate checks it against. */
export const claimOf = (session: Session) =>
  Effect.gen(function* () {
    const declaration = yield* (yield* HookPlane).declaration(session)
    const proposes = declaration?.kind === "done" && declaration.proposal !== null
    const work = proposes ? yield* (yield* Git).work(session) : yield* Effect.as(collectBranch(session), null)
    const unresolved = work && declaration?.proposal === "merge" ? yield* stillUnresolved(session, work.head) : null
    return declaration && ({ declaration, work, unresolved } satisfies Claim)
  })

/** A declaration left before a turn died still counts, unless a message that the agent never read came after it. */
export const declaredStanding = (session: Session) =>
  !mayBeInTurn(session) || hasUnreadSteer(session, session.turn?.id ?? null)
    ? Effect.as(collectBranch(session), null)
    : claimOf(session).pipe(
        Effect.map((claim) => claim && finalStanding(claim)),
        Effect.catchAll((error) => Effect.succeed(asking(`Its declaration could not be checked. ${error.summary}`)))
      )

/** Null for a session that can't be continued, or while the user has asked for no retries. */
export const retryPolicyFor = (session: Session) =>
  Effect.gen(function* () {
    const driver = yield* Effect.orElseSucceed(driverOf(session), () => null)
    return driver?.capabilities.messages ? ((yield* queueSettings.read)?.retry ?? null) : null
  })

export const ending = (session: Session, outcome: TurnOutcome) =>
  Effect.zipWith(declaredStanding(session), retryPolicyFor(session), (declared, policy) =>
    turnEnded(outcome, declared, policy)
  )

/** The one seam for a turn that ended without a Stop hook. Only an active, undeclared record takes the outcome. */
export const reportOutcome = (id: SessionId, outcome: TurnOutcome) =>
  Effect.gen(function* () {
    return yield* change(id, yield* ending(yield* (yield* SessionStore).read(id), outcome))
  })

/** Reports an outcome that was inferred from `seen`. It is dropped if the record has been written since. */
export const reportInferredOutcome = (seen: Session, outcome: TurnOutcome) =>
  Effect.flatMap(ending(seen, outcome), (transition) => change(seen.id, unlessChanged(seen, transition)))
