import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import type { Merging } from "../../domain/obstacles.ts"
import { hasUnreadSteer } from "../../domain/record/outbox.ts"
import { mayBeInTurn } from "../../domain/record/pending-work.ts"
import { turnEnded } from "../../domain/record/retry.ts"
import { declarationOfVerdict } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import { asking } from "../../domain/record/standing.ts"
import { unlessChanged } from "../../domain/record/transition.ts"
import { type Declared, finalStanding } from "../../domain/stop-gate.ts"
import type { TurnOutcome } from "../../domain/turn-outcome.ts"
import { HookPlane, logFailure, SessionStore, SessionWork } from "../../services/index.ts"
import { driverOf, harnessOf } from "../harness/registry.ts"
import { change } from "./change.ts"
import { queueSettings } from "./queue-files.ts"

/** However a turn ends, its commits go to the user's repository. A failure here must not hide how it ended. */
const collectBranch = (session: Session) =>
  Effect.flatMap(SessionWork, (sessionWork) => sessionWork.collect(session)).pipe(
    logFailure(`Fetching the branch ${session.branch}`)
  )

/** What still stands of a conflict or a failed check that was sent back. That the target has moved on is not the worker's fault. */
const leftOfSendBack = (session: Session, head: string | null) =>
  Effect.gen(function* () {
    const { sentBack } = session.landing
    if (sentBack === null || head === null) return null
    const { into, withInherited } = sentBack
    const { onto, conflicts, marked } = yield* (yield* SessionWork).unresolved(
      session,
      head,
      { into, withInherited },
      sentBack.conflicts
    )
    const [standsStill, { cause }] = [(sentBack.onto ?? onto) === onto, sentBack]
    const isUntouched = head === sentBack.head
    return {
      branch: into,
      onto,
      conflicts: cause === "conflict" && (standsStill || isUntouched) ? conflicts : [],
      marked,
      unchangedSince: isUntouched && (cause === "review" || (cause === "check" && standsStill)) ? cause : null
    } satisfies Merging
  })

/** What the worker has declared, with the facts that the gate checks it against. */
export const declaredBy = (session: Session) =>
  Effect.gen(function* () {
    const plane = yield* HookPlane
    if (session.reviews !== null) {
      const verdict = yield* plane.verdict(session.worktree)
      return verdict && ({ declaration: declarationOfVerdict(verdict), work: null } satisfies Declared)
    }
    const declaration = yield* plane.declaration(session)
    const proposes = declaration?.kind === "done" && declaration.proposal !== null
    const work = proposes ? yield* (yield* SessionWork).work(session) : yield* Effect.as(collectBranch(session), null)
    const merging = work && declaration?.proposal === "merge" ? yield* leftOfSendBack(session, work.head) : null
    return declaration && ({ declaration, work, merging } satisfies Declared)
  })

/** A declaration left before a turn died still counts, unless a message that the agent never read came after it. */
export const declaredStanding = (session: Session) =>
  !mayBeInTurn(session) || hasUnreadSteer(session, session.agent.turn?.id ?? null)
    ? Effect.as(collectBranch(session), null)
    : declaredBy(session).pipe(
        Effect.map((declared) => declared && finalStanding(declared)),
        Effect.catchAll((error) =>
          Effect.succeed(asking("refused", `Its declaration could not be checked. ${error.summary}`))
        )
      )

/** Null for a session that can't be continued, or while the user has asked for no retries. */
export const retryPolicyFor = (session: Session) =>
  Effect.gen(function* () {
    const driver = yield* Effect.orElseSucceed(driverOf(session), () => null)
    return driver?.capabilities.messages ? ((yield* queueSettings.read)?.retry ?? null) : null
  })

export const ending = (session: Session, outcome: TurnOutcome) =>
  Effect.gen(function* () {
    const row = outcome.cause?.kind === "login" ? yield* Effect.orElseSucceed(harnessOf(session), () => null) : null
    const remedy = row && `The agent's login was refused. Log in with "${row.surface.login}", and then retry.\n`
    const told = { ...outcome, detail: `${remedy ?? ""}${outcome.detail}` }
    return turnEnded(told, yield* declaredStanding(session), yield* retryPolicyFor(session))
  })

/** The one seam for a turn that ended without a Stop hook. Only an active, undeclared record takes the outcome. */
export const reportOutcome = (id: SessionId, outcome: TurnOutcome) =>
  Effect.gen(function* () {
    return yield* change(id, yield* ending(yield* (yield* SessionStore).read(id), outcome))
  })

/** Reports an outcome that was inferred from `seen`. It is dropped if the record has been written since. */
export const reportInferredOutcome = (seen: Session, outcome: TurnOutcome) =>
  Effect.flatMap(ending(seen, outcome), (transition) => change(seen.id, unlessChanged(seen, transition)))
