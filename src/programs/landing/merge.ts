import { Effect } from "effect"
import { pinnedFrom } from "../../domain/config.ts"
import { AlreadyReverted, BadUsage, BaseMoved, HeadMoved, MergeCheckFailed } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { shortId } from "../../domain/naming.ts"
import { checkEnded } from "../../domain/record/finishing.ts"
import { beginStep } from "../../domain/record/steps.ts"
import { parseExpected } from "../../domain/review-token.ts"
import { Landing, Locks, Reporter, SessionStore, Supervisor } from "../../services/index.ts"
import { loadConfig } from "../config/load.ts"
import { finishKilledLanding, lockLanding, recordLanding } from "../landed/landing-lock.ts"
import { withLatestLanding } from "../landed/record.ts"
import { showSession } from "../observe/sessions.ts"
import { change } from "../records/change.ts"
import { endStepWithScope, stepOwner, unlessCalledOff } from "../records/steps.ts"
import { landingStatesOf } from "../records/views.ts"
import { pinSandbox } from "../sandbox/confinement.ts"
import { type Closed, closeHeld } from "../session/close.ts"
import { scopeOf } from "./review.ts"
import { isForTheWorker, sendBackNow } from "./send-back.ts"
import { checkMerged, recordPassOnBase, warmUp } from "./steps/check.ts"
import { type MergeOptions, planFor, recordAlreadyLanded } from "./steps/plan.ts"
import { parentOf } from "./steps/push.ts"
import { headToLand, refuseObstacles, tokenFor } from "./steps/ready.ts"

export interface Merged {
  readonly id: SessionId
  readonly base: string
  /** The session's commit that landed. */
  readonly head: string
  /** The base's commit that holds `head`. */
  readonly commit: string
  readonly alreadyLanded: boolean
  /** Whether a `check` ran. */
  readonly checked: boolean
  readonly closed: Closed | null
}

const attempts = 3

/** Merges, checks and lands, and does so again if the target moves meanwhile. A `stop` calls it off, until the move. */
const checkAndLand = (id: SessionId, head: string, options: MergeOptions, token: string | null) =>
  Effect.gen(function* () {
    const [store, landing, { progress, notice }] = yield* Effect.all([SessionStore, Landing, Reporter])
    const [owner, commands] = [yield* stepOwner("user"), pinnedFrom(yield* loadConfig)]
    const { check: command } = commands
    yield* endStepWithScope(id, owner)
    yield* change(id, beginStep({ ...owner, name: command === null ? "landing" : "checking" }))
    const unlessStopped = unlessCalledOff([id], owner, "checking")
    yield* unlessStopped(lockLanding("user"))
    const session = yield* store.read(id)
    for (let attempt = 1; ; attempt++) {
      yield* progress("Merging")
      const preview = yield* landing.preview(session, head, scopeOf(options))
      const { branch, onto } = preview
      const settlesInherited = options.ownOnly === true || options.withInherited === true
      yield* refuseObstacles(session, { merging: preview, parent: yield* parentOf(session), settlesInherited })
      if (preview.commits.length > 0 && token !== null && token !== (yield* tokenFor(session, preview))) {
        return yield* new HeadMoved({ sessionId: id, expected: head, head })
      }
      const plan = yield* planFor(session, preview, options)
      const result = { id, base: branch, head, commit: plan.commit, alreadyLanded: false, checked: command !== null }
      if (plan.commit === onto) {
        const { revertedBy } = (yield* landingStatesOf([session]))(session)
        if (revertedBy) return yield* new AlreadyReverted({ sessionId: id, revertedBy })
        const commit = yield* recordAlreadyLanded(session, plan, "user")
        return { ...result, commit, alreadyLanded: true, checked: false }
      }
      if (command !== null) {
        // `land` looks at the checkout again. Looking here too spares the user a check that would end in a refusal.
        yield* landing.requireClear(plan)
        const check = Effect.zipRight(
          warmUp(plan, commands, "user"),
          checkMerged(session, plan.commit, commands, "user")
        )
        const failed = yield* unlessStopped(check)
        yield* change(id, checkEnded({ passed: failed === null, head, commit: plan.commit, command }))
        if (failed !== null) return yield* new MergeCheckFailed({ ...failed, branch, onto })
      }
      yield* progress(`Moving ${branch}`)
      const move = Effect.tap(landing.land(plan, [session]), (one) => one && recordLanding(one, "user", [plan]))
      if ((yield* Effect.uninterruptible(move)) !== null) {
        if (command !== null) yield* recordPassOnBase(plan.commit, commands)
        return result
      }
      if (attempt === attempts) return yield* new BaseMoved({ branch })
      yield* notice(`${branch} has moved, so the merge is made and checked again.`)
    }
  }).pipe(Effect.scoped)

const mergeHeld = (id: SessionId, options: MergeOptions, onHead: (head: string) => void) =>
  Effect.gen(function* () {
    const expected = options.expect === undefined ? null : yield* parseExpected(options.expect)
    // The session is read before its ticket is taken, as a record whose ticket is held is not checked against its
    // agent.
    yield* showSession(id)
    yield* (yield* Locks).acquireTicket(id)
    yield* finishKilledLanding("user")
    const session = yield* withLatestLanding(yield* (yield* SessionStore).read(id))
    const head = yield* headToLand(session, expected?.head)
    onHead(head)
    yield* pinSandbox(yield* loadConfig)
    // The supervisor leaves a session alone while a person merges it, and may have ended meanwhile.
    yield* Effect.addFinalizer(() => Effect.flatMap(Supervisor, ({ wake }) => wake))
    const landed = yield* checkAndLand(id, head, options, expected?.token ?? null)
    if (!options.close) return { ...landed, closed: null } satisfies Merged
    const { notice } = yield* Reporter
    const closed = yield* Effect.tapError(closeHeld(id, false), () =>
      notice(`The work has landed on ${landed.base}, but the session is still open.`)
    )
    return { ...landed, closed } satisfies Merged
  }).pipe(Effect.scoped)

/** Lands a session's work on its base: all of it, as it was reviewed and checked, or none. */
export const merge = Effect.fn("merge")(function* (id: SessionId, options: MergeOptions = {}) {
  if (options.ownOnly && options.withInherited) {
    return yield* new BadUsage({ detail: "Give either --own-only or --with-inherited" })
  }
  if (options.message !== undefined) yield* checkText("message", options.message, limits.noteCharacters)
  const { notice } = yield* Reporter
  let head = ""
  const merging = mergeHeld(id, options, (found) => {
    head = found
  })
  // The ticket has been let go by then, which sending a message needs.
  return yield* Effect.tapError(merging, (error) =>
    options.sendBack && isForTheWorker(error)
      ? Effect.matchEffect(sendBackNow(id, error, { head, withInherited: options.withInherited === true }), {
          onSuccess: () => notice(`Sent back to the worker of ${shortId(id)}.`),
          onFailure: ({ message }) => notice(`It could not be sent back: ${message}`)
        })
      : Effect.void
  )
})
