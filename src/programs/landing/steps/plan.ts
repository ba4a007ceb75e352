/** The commit that gives a target a session's work. */

import { Effect } from "effect"
import { declarationOf } from "../../../domain/record/pending-work.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { Actor } from "../../../domain/record/standing.ts"
import type { Plan } from "../../../services/index.ts"
import { type Commitment, Landing, type Preview } from "../../../services/index.ts"
import { recordArrival } from "../../landed/record.ts"
import { hookConfinement } from "../../sandbox/confinement.ts"
import type { ReviewOptions } from "../review.ts"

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

const wordingFor = (
  session: Session,
  into: string,
  { squash = false, message }: MergeOptions
): Omit<Commitment, "confineHook"> => {
  const [{ title, branch }, { proposal, note } = { proposal: null, note: null }] = [
    session,
    declarationOf(session) ?? undefined
  ]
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

/** Makes the commit that the target would get. Nothing moves. */
export const planFor = (session: Session, preview: Preview, options: MergeOptions) =>
  Effect.gen(function* () {
    const { branch, head, onto } = preview
    const commit = yield* (yield* Landing).commit(session, preview, yield* commitmentFor(session, branch, options))
    return { sessionId: session.id, branch, head, onto, commit } satisfies Plan
  })

/** For a plan that adds nothing to its target. Gives the commit that has the work. */
export const recordAlreadyLanded = (session: Session, plan: Plan, by: Actor) => {
  const { landed } = session.landing
  const commit = landed?.head === plan.head && session.base === plan.branch ? landed.commit : plan.onto
  return Effect.as(recordArrival({ ...plan, commit }, by), commit)
}
