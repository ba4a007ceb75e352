/** Merging a session's commit with its target, checking the result, and moving the target to it. */

import { Effect } from "effect"
import {
  BaseIsRemote,
  BaseMoved,
  HeadMoved,
  InheritedCommits,
  MergeConflict,
  NothingToMerge
} from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { reviewToken } from "../../../domain/review-token.ts"
import type { Session } from "../../../domain/session.ts"
import type { Plan } from "../../../services/index.ts"
import { type Commitment, Landing, logFailure, type Preview, Reporter, SessionStore } from "../../../services/index.ts"
import { commandsFor } from "../../helpers/config.ts"
import { baseResult } from "../../helpers/queue-files.ts"
import { hookConfinement } from "../../helpers/sandbox.ts"
import { type ReviewOptions, scopeOf } from "../review.ts"
import type { Asker } from "./check.ts"
import { runCheck } from "./check.ts"
import { recordLanding, takeLandingTurn } from "./landing-lock.ts"

export interface MergeOptions extends Omit<ReviewOptions, "diff"> {
  /** Land only what a review showed, by its `expect`. A commit's id pins only the session's branch. */
  readonly expect?: string | undefined
  readonly squash?: boolean | undefined
  /**
   * The message of the commit that spex makes. With a message, spex makes a merge commit where it would otherwise
   * fast-forward.
   */
  readonly message?: string | undefined
  /** Land the session's own work, and leave out the commits that it inherited. */
  readonly ownOnly?: boolean | undefined
  readonly close?: boolean | undefined
  /** Hand a conflict or a failed check to the worker. The merge still fails. */
  readonly sendBack?: boolean | undefined
}

const attempts = 3

const wordingFor = (
  session: Session,
  into: string,
  { squash = false, message }: MergeOptions
): Omit<Commitment, "confineHook"> => {
  const { title, note, proposal, branch } = session
  const withBody = (subject: string) =>
    `${[subject, proposal === "merge" && note?.trim(), branch && `Spex-Branch: ${branch}`].filter(Boolean).join("\n\n").replaceAll("\0", "")}\n`
  if (message !== undefined) {
    const given = [`${message.trim()}\n`] as const
    return { squash, mustCommit: true, squashMessages: given, mergeMessages: given }
  }
  return {
    squash,
    mustCommit: false,
    squashMessages: [withBody(title)],
    // Rules for messages usually let git's own wording of a merge through.
    mergeMessages: [withBody(`Merge: ${title}`), `Merge branch '${branch}' into ${into}\n`]
  }
}

export const commitmentFor = (session: Session, into: string, options: MergeOptions) =>
  Effect.map(hookConfinement, (confineHook): Commitment => ({ ...wordingFor(session, into, options), confineHook }))

export const requireLandable = (session: Session, preview: Preview, options: MergeOptions, token: string | null) =>
  Effect.gen(function* () {
    const sessionId = session.id
    const { branch, head, commits, inherited, conflicts } = preview
    if (inherited.length > 0 && !options.ownOnly && !options.withInherited) {
      return yield* new InheritedCommits({ sessionId, branch, commits: inherited })
    }
    if (inherited.length > 0 && commits.length === 0) return yield* new NothingToMerge({ sessionId })
    if (conflicts.length > 0) return yield* new MergeConflict({ branch, paths: conflicts })
    if (commits.length > 0 && token !== null && token !== reviewToken(preview, session.note)) {
      yield* new HeadMoved({ sessionId, expected: head, head })
    }
  })

/** Makes the commit that the target would get, and runs the check on it. Nothing moves. The caller holds the landing lock. */
export const makeChecked = (
  session: Session,
  preview: Preview,
  options: MergeOptions,
  { willLand, askedBy }: { readonly willLand: boolean; readonly askedBy: Asker }
) =>
  Effect.gen(function* () {
    const landing = yield* Landing
    const { branch, head, onto } = preview
    const commit = yield* landing.commit(session, preview, yield* commitmentFor(session, branch, options))
    const plan: Plan = { sessionId: session.id, branch, head, onto, commit }
    if (commit === onto) return { plan, checked: false }

    const commands = yield* commandsFor(session)
    // `land` looks at the checkout again. Looking here too spares the user a wait for a check that would end in a
    // refusal.
    if (willLand && commands.check !== null) yield* landing.requireClear(plan)
    yield* runCheck(session, plan, commands, askedBy)
    return { plan, checked: commands.check !== null }
  })

/** What has passed and landed is the base, so `doctor` has seen the check work. */
const recordPassOnBase = (session: Session, commit: string) =>
  Effect.flatMap(commandsFor(session), (commands) => baseResult.write({ commands, commit, passed: true })).pipe(
    logFailure("Recording that the check passed")
  )

interface Guards<CheckError, CheckNeeds, MoveError, MoveNeeds> {
  /** May refuse what is about to be checked. */
  readonly beforeCheck: (preview: Preview) => Effect.Effect<void, CheckError, CheckNeeds>
  /** May refuse to let the target move. */
  readonly beforeMove: Effect.Effect<void, MoveError, MoveNeeds>
}

/** Merges, checks and lands, and does so again if the target moves meanwhile. */
export const landInTurn = <CheckError = never, CheckNeeds = never, MoveError = never, MoveNeeds = never>(
  id: SessionId,
  head: string,
  options: MergeOptions,
  token: string | null,
  askedBy: Asker,
  guards?: Guards<CheckError, CheckNeeds, MoveError, MoveNeeds>
) =>
  Effect.gen(function* () {
    const [store, landing, { progress, notice }] = yield* Effect.all([SessionStore, Landing, Reporter])
    yield* takeLandingTurn
    const session = yield* store.read(id)
    for (let attempt = 1; ; attempt++) {
      yield* progress("Merging")
      const preview = yield* landing.preview(session, head, scopeOf(options))
      const { branch, onto, isRemote, commits, inherited } = preview
      if (isRemote && commits.length + inherited.length > 0) return yield* new BaseIsRemote({ sessionId: id, branch })
      yield* requireLandable(session, preview, options, token)
      if (guards) yield* guards.beforeCheck(preview)
      const { plan, checked } = yield* makeChecked(session, preview, options, { willLand: true, askedBy })
      if (plan.commit === onto) {
        const commit = session.landed?.head === head && session.base === branch ? session.landed.commit : onto
        yield* recordLanding({ ...plan, commit, leftAlone: [] })
        return { id, base: branch, head, commit, alreadyLanded: true, checked }
      }

      yield* progress(`Moving ${branch}`)
      const move = landing.land(plan, session).pipe(
        Effect.tap((one) => one && recordLanding(one)),
        Effect.uninterruptible
      )
      const landed = yield* Effect.scoped(Effect.zipRight(guards?.beforeMove ?? Effect.void, move))
      if (landed !== null && checked) yield* recordPassOnBase(session, plan.commit)
      if (landed !== null) return { id, base: branch, head, commit: plan.commit, alreadyLanded: false, checked }
      if (attempt === attempts) return yield* new BaseMoved({ branch })
      yield* notice(`${branch} has moved, so the merge is made and checked again.`)
    }
  }).pipe(Effect.scoped)
