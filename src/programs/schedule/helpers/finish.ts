/** Checks a merge proposal, and then lands it, opens a pull request, or hands it back to the worker. */

import { Data, Effect } from "effect"
import { shortened } from "../../../domain/approval.ts"
import type { MergeCheckFailed, MergeConflict } from "../../../domain/errors/index.ts"
import { asking, queued, stand } from "../../../domain/lifecycle.ts"
import { promise } from "../../../domain/outbox.ts"
import { isFinishDue, turnStamp } from "../../../domain/pending-work.ts"
import type { Session } from "../../../domain/session.ts"
import { sendBackMessage } from "../../../domain/spec-text.ts"
import { amend, note, type Transition, together, when } from "../../../domain/transition.ts"
import { listPaths } from "../../../domain/work.ts"
import { Landing, type Preview, Processes, SessionStore } from "../../../services/index.ts"
import { markLandedUnreviewed } from "../../helpers/queue-files.ts"
import { change, notify } from "../../helpers/record.ts"
import { driverOf } from "../../helpers/registry.ts"
import { landInTurn, makeChecked, requireLandable } from "../../landing/helpers/land.ts"
import { finishLandingOf, takeLandingTurn } from "../../landing/helpers/landing-lock.ts"
import { headToLand } from "../../landing/helpers/ready.ts"
import { rememberSentBack } from "../../landing/helpers/sent-back.ts"
import { openPullRequest } from "../../landing/pull-request.ts"
import { guardedFilesIn } from "./guarded-files.ts"

export const mostSendBacks = 3

const ownWorkOnBase = { into: null, withInherited: false }

/** A person has acted on the session since its proposal was taken up. */
class Overtaken extends Data.TaggedError("Overtaken") {}

/** The work is checked, but a person has to land or push it. */
class LeftForAPerson extends Data.TaggedError("LeftForAPerson")<{ readonly reason: string }> {}

const isStillDue = (taken: Session) => (latest: Session) =>
  isFinishDue(latest) && turnStamp(latest) === turnStamp(taken)

/** The ticket is held only for moments, so that a long check holds up nobody's `send`. */
const holdIfStillDue = (session: Session) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    yield* store.acquireTicket(session.id)
    if (!isStillDue(session)(yield* store.read(session.id))) yield* new Overtaken()
  })

const refuseGuardedFiles = (preview: Preview) =>
  Effect.flatMap(guardedFilesIn(preview), (paths) =>
    paths.length === 0 ? Effect.void : new LeftForAPerson({ reason: `it changes ${listPaths(paths)}` })
  )

const verify = (session: Session, head: string) =>
  Effect.gen(function* () {
    yield* takeLandingTurn
    const preview = yield* (yield* Landing).preview(session, head, ownWorkOnBase)
    yield* requireLandable(session, preview, {}, null)
    yield* makeChecked(session, preview, {}, { willLand: false, askedBy: "supervisor" })
    return preview
  }).pipe(Effect.scoped)

const land = (session: Session, head: string) =>
  landInTurn(session.id, head, {}, null, "supervisor", {
    beforeCheck: refuseGuardedFiles,
    beforeMove: Effect.zipRight(holdIfStillDue(session), markLandedUnreviewed)
  }).pipe(Effect.tapErrorTag("LeftForAPerson", () => verify(session, head)))

const push = (session: Session, head: string) =>
  Effect.gen(function* () {
    yield* refuseGuardedFiles(yield* verify(session, head))

    yield* openPullRequest(session.id, { expect: head })
  })

const handBack = (session: Session, head: string, failure: MergeConflict | MergeCheckFailed) =>
  Effect.gen(function* () {
    const { id, finish } = session
    if (finish === null || finish.sentBack >= mostSendBacks || !(yield* driverOf(session)).capabilities.messages) {
      const tries = finish?.sentBack ? ` It has gone back to the worker ${finish.sentBack} times.` : ""
      return stand(asking(shortened(`Its work can't land.${tries} ${failure.summary}`)))
    }
    const conflicts = failure._tag === "MergeConflict" ? failure.paths : []
    yield* rememberSentBack(id, { ...ownWorkOnBase, into: failure.branch, head, conflicts })
    const message = { id: yield* (yield* Processes).newId, text: sendBackMessage(failure) }
    const reason =
      conflicts.length > 0
        ? "It conflicts, and goes back to the worker."
        : "Its check failed, and it goes back to the worker."
    return together(
      amend({ finish: { ...finish, sentBack: finish.sentBack + 1 } }),
      promise(message),
      stand(queued(reason))
    )
  })

/** Does what `--finish` asks for, and gives the transition that records how it went. */
const carryOut = (session: Session) =>
  Effect.gen(function* () {
    const head = yield* holdIfStillDue(session).pipe(
      Effect.zipRight(finishLandingOf(session.id)),
      Effect.zipRight(headToLand(session, undefined)),
      Effect.scoped
    )
    return yield* Effect.gen(function* () {
      const mode = session.finish?.mode
      if (mode === "land") yield* land(session, head)
      else if (mode === "pr") yield* push(session, head)
      else yield* verify(session, head)
      return together()
    }).pipe(
      Effect.catchTag("MergeConflict", "MergeCheckFailed", (failure) => handBack(session, head, failure)),
      Effect.catchTag("LeftForAPerson", ({ reason }) =>
        Effect.succeed(note("notice", `It is checked, and left for you to review, as ${reason}.`))
      )
    )
  })

const markDone: Transition = (session, at) =>
  amend({ finish: session.finish && { ...session.finish, doneFor: turnStamp(session) } })(session, at)

/**
 * Finishes a session's work. This fails only for a cause that may pass by itself, and the supervisor then runs it
 * again.
 */
export const finish = (session: Session) =>
  Effect.gen(function* () {
    const outcome = yield* Effect.catchAll(carryOut(session), (error) =>
      ["Overtaken", "TicketHeld", "BaseMoved", "UnknownSession", "StoreFailed"].includes(error._tag)
        ? Effect.fail(error)
        : Effect.succeed(stand(asking(shortened(`Its work could not be finished. ${error.message}`))))
    )
    yield* Effect.gen(function* () {
      const latest = yield* change(session.id, when(isStillDue(session), outcome, markDone))
      if (latest.status === "awaiting" && latest.finish?.doneFor === turnStamp(session)) yield* notify(latest)
    }).pipe(Effect.uninterruptible)
  }).pipe(Effect.catchTag("Overtaken", () => Effect.void))
