import { Effect } from "effect"
import type { ProjectConfig } from "../domain/config.ts"
import { BaseMoved, MergeCheckFailed, MergeConflict } from "../domain/errors/index.ts"
import { shortId } from "../domain/naming.ts"
import type { Session } from "../domain/session.ts"
import { sendBackMessage } from "../domain/spec-text.ts"
import { Landing, type Plan, Reporter, SessionStore } from "../services/index.ts"
import { type Closed, closeHeld } from "./close.ts"
import { loadConfig } from "./config.ts"
import { deliver } from "./deliver.ts"
import { headToLand } from "./landing/ready.ts"
import { finishLandingOf, recordLanding, takeLandingTurn } from "./landing/turn.ts"
import { showSession } from "./sessions.ts"
import { furnish, runCommand } from "./worktree.ts"

export interface MergeOptions {
  /** Land only if the session's branch is at this commit. */
  readonly expect?: string | undefined
  readonly squash?: boolean | undefined
  readonly close?: boolean | undefined
  /** Hand a conflict or a failed check to the worker. The merge still fails. */
  readonly sendBack?: boolean | undefined
  /** The branch to land on, instead of the session's base. */
  readonly into?: string | undefined
}

export interface Merged {
  readonly id: string
  readonly base: string
  /** The session's commit that landed. */
  readonly head: string
  /** The base's commit that holds it. */
  readonly commit: string
  readonly alreadyLanded: boolean
  /** Whether a `check` ran. */
  readonly checked: boolean
  readonly closed: Closed | null
}

const attempts = 3

/** The merged result gets all that a session's worktree does, so that `check` can run there. */
const runCheck = (session: Session, plan: Plan, { setup, check }: ProjectConfig) =>
  Effect.gen(function* () {
    if (check === undefined) return
    const tree = yield* (yield* Landing).trialTree(plan.commit)
    yield* furnish(tree, session)
    const failed =
      (setup === undefined ? null : yield* runCommand("setup", setup, tree)) ??
      (yield* runCommand("check", check, tree))
    if (failed !== null) yield* new MergeCheckFailed({ ...failed, branch: plan.branch })
  }).pipe(Effect.scoped)

const messageFor = ({ title, note, proposal, branch }: Session, squash: boolean) =>
  [squash ? title : `Merge: ${title}`, proposal === "merge" && note?.trim(), branch && `Spex-Branch: ${branch}`]
    .filter(Boolean)
    .join("\n\n")
    .replaceAll("\0", "")
    .concat("\n")

const landInTurn = (id: string, head: string, { squash = false, into }: MergeOptions) =>
  Effect.gen(function* () {
    const [store, landing, { progress, notice }] = yield* Effect.all([SessionStore, Landing, Reporter])
    yield* takeLandingTurn
    const stored = yield* store.read(id)
    const session = { ...stored, base: into?.replace(/^refs\/heads\//, "") ?? stored.base }
    for (let attempt = 1; ; attempt++) {
      yield* progress("Merging")
      const plan = yield* landing.plan(session, head, { squash, message: messageFor(session, squash) })
      const result = { id, base: plan.branch, head, commit: plan.commit }
      if (plan.commit === plan.onto) {
        const commit = stored.landed?.head === head && stored.base === plan.branch ? stored.landed.commit : plan.commit
        yield* recordLanding({ ...plan, commit, leftAlone: [] })
        return { ...result, commit, alreadyLanded: true, checked: false }
      }

      const config = yield* loadConfig
      // `land` looks again. This is so that nobody waits for a check only to be refused.
      if (config.check !== undefined) yield* landing.requireClear(plan)
      yield* runCheck(session, plan, config)
      yield* progress(`Moving ${plan.branch}`)
      const landed = yield* landing.land(plan, session).pipe(
        Effect.tap((one) => one && recordLanding(one)),
        Effect.uninterruptible
      )
      if (landed !== null) return { ...result, alreadyLanded: false, checked: config.check !== undefined }
      if (attempt === attempts) return yield* new BaseMoved({ branch: plan.branch })
      yield* notice(`${plan.branch} has moved, so the merge is made and checked again.`)
    }
  }).pipe(Effect.scoped)

const mergeHeld = (id: string, options: MergeOptions) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    // Before the ticket: a record whose ticket is held is not reconciled.
    yield* showSession(id)
    yield* store.acquireTicket(id)
    yield* finishLandingOf(id)
    const landed = yield* landInTurn(id, yield* headToLand(yield* store.read(id), options.expect), options)
    if (!options.close) return { ...landed, closed: null } satisfies Merged
    const { notice } = yield* Reporter
    const closed = yield* Effect.tapError(closeHeld(id, false), () =>
      notice(`The work has landed on ${landed.base}, but the session is still open.`)
    )
    return { ...landed, closed } satisfies Merged
  }).pipe(Effect.scoped)

const sendBack = (id: string, failure: MergeConflict | MergeCheckFailed) =>
  Effect.gen(function* () {
    const { notice } = yield* Reporter
    yield* Effect.matchEffect(deliver(id, sendBackMessage(failure)), {
      onSuccess: () => notice(`Sent back to the worker of ${shortId(id)}.`),
      onFailure: (error) => notice(`It could not be sent back: ${error.message}`)
    })
  })

/** Lands a session's work on its base: all of it, as it was checked, or none. */
export const merge = Effect.fn("merge")(function* (id: string, options: MergeOptions = {}) {
  return yield* Effect.tapError(mergeHeld(id, options), (error) =>
    options.sendBack && (error instanceof MergeConflict || error instanceof MergeCheckFailed)
      ? sendBack(id, error)
      : Effect.void
  )
})
