/** The commit that gives a target a session's work. */

import { Effect, Schema } from "effect"
import { switchOption, textOption } from "../../../domain/command.ts"
import type { Session } from "../../../domain/record/session.ts"
import type { Actor } from "../../../domain/record/standing.ts"
import type { StoredEvent } from "../../../domain/record/timeline.ts"
import { accountOf } from "../../../domain/record/timeline.ts"
import type { Plan } from "../../../services/index.ts"
import { type Commitment, Landing, type Preview, SessionStore } from "../../../services/index.ts"
import { recordArrival } from "../../landed/record.ts"
import { hookConfinement } from "../../sandbox/confinement.ts"

export const ChangeOptions = Schema.Struct({
  /** A commit's id pins only the session's branch. */
  expect: textOption("--expect <review>", "refuse unless it is just what the review that printed this showed"),
  into: textOption("--into <branch>", "aim at this branch instead of the base"),
  ownOnly: switchOption("--own-only", "take its own work without the commits that it inherited"),
  withInherited: switchOption("--with-inherited", "take the commits that it inherited too")
})

export const MergeOptions = Schema.Struct({
  ...ChangeOptions.fields,
  squash: switchOption("--squash", "land it as one commit"),
  /** With a message, spex makes a merge commit where it would otherwise fast-forward. */
  message: textOption("-m, --message <text>", "the message of the commit that lands it"),
  close: switchOption("--close", "close the session once it has landed"),
  /** The merge still fails. */
  sendBack: switchOption("--send-back", "hand a conflict or a failed check to the worker")
})
export type MergeOptions = typeof MergeOptions.Type

/** The line by which a forge closes the issue that a task came from. */
export const issueLine = ({ source }: Session) => (source?.kind === "issue" ? `Closes #${source.number}` : null)

const wordingFor = (
  session: Session,
  events: ReadonlyArray<StoredEvent>,
  into: string,
  { squash = false, message }: MergeOptions
): Omit<Commitment, "confineHook"> => {
  const [{ title, branch }, account, issue] = [session, accountOf(events, { isToLand: true }), issueLine(session)]
  const withBody = (subject: string) =>
    `${[subject, ...account, issue, branch && `Spex-Branch: ${branch}`].filter(Boolean).join("\n\n").replaceAll("\0", "")}\n`
  if (message !== undefined) {
    const given = [`${message.trim()}${issue ? `\n\n${issue}` : ""}\n`] as const
    return { squash, mustCommit: true, squashMessages: given, mergeMessages: given }
  }
  return {
    squash,
    // A fast-forward has no message of spex's, to refer to the issue or to keep the note that a send-back has replaced.
    mustCommit:
      issue !== null ||
      (session.landing.sentBack !== null && session.instructions.finish === "land" && account.length > 1),
    squashMessages: [withBody(title)],
    // Rules for messages usually let git's own wording of a merge through.
    mergeMessages: [
      withBody(`Merge: ${title}`),
      `Merge branch '${branch}' into ${into}${issue ? `\n\n${issue}` : ""}\n`
    ]
  }
}

export const commitmentFor = (session: Session, into: string, options: MergeOptions) =>
  Effect.gen(function* () {
    const { events } = yield* (yield* SessionStore).salvage(session.id)
    return { ...wordingFor(session, events, into, options), confineHook: yield* hookConfinement } satisfies Commitment
  })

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
